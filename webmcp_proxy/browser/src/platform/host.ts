// Registering tools with whatever host there is: the browser, a polyfill, or `registerTool` alone.

import { safely, Scope, sleep } from "./scope";

export type Execute = (input: Input, signal?: AbortSignal) => Promise<unknown>;

/** The <iframe> that this page is in, if the page around it has the same origin. */
export const ownFrame = window.frameElement;

const host = () => document.modelContext ?? ownFrame?.ownerDocument.modelContext;

/** The tool stays until the scope that is returned ends. */
export function register(tool: ToolDescription, run: Execute): Scope {
  const scope = new Scope();
  const registration = new AbortController();
  const { signal } = registration;
  // Some hosts give no second argument.
  const execute = (input?: Input, options?: { signal?: AbortSignal }) =>
    run(input ?? {}, options?.signal);

  void (async () => {
    // A polyfill takes a moment to free a form's name. If the page has the name, it keeps it.
    for (const pause of [50, 200, 0]) {
      if (signal.aborted) return;
      try {
        await host()?.registerTool({ ...tool, execute }, { signal });
        return scope.atEnd(() => safely(() => host()?.unregisterTool?.(tool.name)));
      } catch {
        await sleep(pause);
      }
    }
  })();
  scope.atEnd(() => registration.abort());
  if (!document.modelContext) scope.listen(window, "pagehide", () => scope.end());
  return scope;
}

// Registering tools with whatever host there is: the browser, a polyfill, or `registerTool` alone.

import { nextTask, safely, Scope, sleep } from "./scope";

export type Execute = (input: Input, signal?: AbortSignal) => Promise<unknown>;

/** The <iframe> that this page is in, if the page around it has the same origin. */
export const ownFrame = window.frameElement;

const host = () => document.modelContext ?? ownFrame?.ownerDocument.modelContext;

// A form's name is free a task or two after its stamp has gone. A polyfill takes longer.
const PAUSES_MS = [0, 0, 0, 5, 10, 20, 50, 200, 500];

const underWay = new Set<Promise<void>>();

/** The tool stays until the scope that is returned ends. If the page has the name, it keeps it. */
export function register(tool: ToolDescription, run: Execute): Scope {
  const scope = new Scope();
  const registration = new AbortController();
  const { signal } = registration;
  // Some hosts give no second argument.
  const execute = (input?: Input, options?: { signal?: AbortSignal }) =>
    run(input ?? {}, options?.signal);

  async function keepTrying(): Promise<void> {
    for (const pause of PAUSES_MS) {
      if (signal.aborted) return;
      try {
        await host()?.registerTool({ ...tool, execute }, { signal });
        return scope.atEnd(() => safely(() => host()?.unregisterTool?.(tool.name)));
      } catch {
        await (pause ? sleep(pause) : nextTask());
      }
    }
  }

  const trying = keepTrying().finally(() => underWay.delete(trying));
  underWay.add(trying);
  scope.atEnd(() => registration.abort());
  if (!document.modelContext) scope.listen(window, "pagehide", () => scope.end());
  return scope;
}

/** A host that has `waitForToolsUntil` then lists no tools before ours are there. */
export function askHostToWait(): void {
  host()?.waitForToolsUntil?.(Promise.all(underWay));
}

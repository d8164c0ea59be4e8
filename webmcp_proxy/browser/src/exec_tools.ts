// The [[tools]] that the proxy runs: each call is a POST to its exec route.

import { all, attribute } from "./platform/dom";
import { ownFrame, register } from "./platform/host";
import { ownFetch } from "./platform/scope";
import { settings } from "./settings";

export function registerExecTools(): void {
  if (ownFrame) return; // The page around it has them.
  const formNames = all("form[toolname]").map((form) => attribute(form, "toolname"));
  for (const { path, ...tool } of settings.tools) {
    if (formNames.includes(tool.name)) continue;
    register(tool, async (input, signal) => {
      const retriable = tool.annotations.readOnlyHint;
      const message = retriable ? settings.mayRetry : settings.unknown;
      const envelope = await ownFetch(location.origin + path, {
        method: "POST",
        credentials: "omit",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(input),
        signal,
      })
        .then((response) => response.json())
        .catch(() => ({ ok: false, error: { code: "internal", message, retriable } }));
      return {
        content: [{ type: "text", text: JSON.stringify(envelope) }],
        isError: envelope.ok !== true,
      };
    });
  }
}

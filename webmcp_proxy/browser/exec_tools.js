// The [[tools]] that the proxy runs: each call is a POST to its exec route.

import { all } from "./common.js";

export const registerExecTools = () => {
  const names = all("form[toolname]").map((form) => form.getAttribute("toolname"));
  for (const { path, ...tool } of settings.tools.filter(({ name }) => !names.includes(name))) {
    /** @param {Json} input */
    const execute = async (input) => {
      const retriable = tool.annotations.readOnlyHint;
      const message = retriable ? settings.mayRetry : settings.unknown;
      const envelope = await fetch(location.origin + path, {
        method: "POST",
        credentials: "omit",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(input),
      })
        .then((response) => response.json())
        .catch(() => ({ ok: false, error: { code: "internal", message, retriable } }));
      return {
        content: [{ type: "text", text: JSON.stringify(envelope) }],
        isError: envelope.ok !== true,
      };
    };
    document.modelContext.registerTool({ ...tool, execute }).catch(() => {});
  }
};

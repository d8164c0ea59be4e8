// Telling the site how a call ended: the tool's name and the outcome, and nothing else.

import { ownFetch } from "./platform/scope";
import { settings } from "./settings";

export function report(tool: string, outcome: string): void {
  const detail = { tool, outcome };
  document.dispatchEvent(new CustomEvent("webmcp:call", { detail }));
  if (!settings.countsCalls) return;
  ownFetch(`${location.origin}${settings.namespace}/calls`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ tool, outcome }),
    credentials: "omit",
    referrerPolicy: "no-referrer",
    keepalive: true,
  }).catch(() => {});
}

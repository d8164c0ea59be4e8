// Telling the site how a call ended: the tool's name and the outcome, and nothing else.

import { ownFetch } from "./platform/scope";
import { settings } from "./settings";

function isDebugging(): boolean {
  try {
    return sessionStorage.getItem("webmcp:debug") !== null;
  } catch {
    return false; // The browser forbids storage here.
  }
}

/** The recording holds the page's words, so only a tab that is being debugged gets it. */
export function report(tool: string, outcome: string, recording?: unknown): void {
  const detail = recording && isDebugging() ? { tool, outcome, recording } : { tool, outcome };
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

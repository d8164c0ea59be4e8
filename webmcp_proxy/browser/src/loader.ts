// All that a visitor without WebMCP downloads. It fetches the rest once there is an agent's host.
//
// Pages in caches name the hash of the built file, so a change here needs a new name for its route.

/** The file beside this one, and its hash. browser/script.py writes them. */
declare const MAIN: [file: string, integrity?: string];

const POLL_MS = 100;
const PATIENCE_MS = 10_000;
const tag = document.currentScript as HTMLScriptElement;

function load([file, integrity]: typeof MAIN): void {
  const url = tag.src.replace(/[^/]*$/, file);
  const script = document.createElement("script");
  script.type = "module";
  script.nonce = tag.nonce;
  if (integrity) script.integrity = integrity;
  try {
    script.src = url;
    document.head.append(script);
  } catch {
    // Under Trusted Types no string can be a script's address.
    import(url).catch(() => {});
  }
}

/** An extension or a polyfill may bring its host late, or only to the page around this frame. */
function loadWhenHosted(remainingMs: number): void {
  if (document.modelContext ?? window.frameElement?.ownerDocument.modelContext) load(MAIN);
  else if (remainingMs >= 0) window.setTimeout(loadWhenHosted, POLL_MS, remainingMs - POLL_MS);
}

loadWhenHosted(PATIENCE_MS);
export {};

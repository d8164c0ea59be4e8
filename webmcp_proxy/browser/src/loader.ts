// All that a visitor without WebMCP downloads. It fetches the rest once there is an agent's host.
//
// Pages in caches name the hash of the built file. After a change here, browser/route.py must go on
// serving the earlier file to them, as it does for 0.2.

/** The file beside this one, and its hash. browser/script.py writes them. */
declare const MAIN: [file: string, integrity?: string];

const POLL_MS = 100;
const PATIENCE_MS = 10_000;
const tag = document.currentScript as HTMLScriptElement;

/**
 * A script element would break the page's Trusted Types, and `import()` alone checks no hash.
 * So a link fetches and checks the module, and `import()` then finds it loaded.
 */
function load([file, integrity]: typeof MAIN): void {
  const link = document.createElement("link");
  link.rel = "modulepreload";
  link.href = tag.src.replace(/[^/]*$/, file);
  link.nonce = tag.nonce;
  if (integrity) link.integrity = integrity;
  link.onload = () => import(link.href).catch(() => {});
  document.head.append(link);
}

/** An extension or a polyfill may bring its host late, or only to the page around this frame. */
function loadWhenHosted(remainingMs: number): void {
  if (document.modelContext ?? window.frameElement?.ownerDocument.modelContext) load(MAIN);
  else if (remainingMs >= 0) window.setTimeout(loadWhenHosted, POLL_MS, remainingMs - POLL_MS);
}

loadWhenHosted(PATIENCE_MS);
export {};

// All that a visitor without WebMCP downloads. It fetches the rest once there is an agent's host.
//
// Pages in caches name the hash of the built file. After a change here, browser/route.py must go on
// serving the earlier file to them, as it does for 0.2.

/** The file beside this one, and its hash. browser/script.py writes them. */
declare const MAIN: [file: string, integrity?: string];

const POLL_MS = 100;
const PATIENCE_MS = 10_000;
const tag = document.currentScript as HTMLScriptElement;

function load([file, integrity]: typeof MAIN): void {
  const url = tag.src.replace(/[^/]*$/, file);
  const checks = { nonce: tag.nonce, ...(integrity && { integrity }) };
  const add = (name: string, properties: object) =>
    document.head.append(Object.assign(document.createElement(name), checks, properties));
  // Under Trusted Types no string can be a script's address, and `import()` alone checks no hash.
  // So a link fetches and checks the module, and `import()` then finds it loaded.
  const addLink = () =>
    add("link", { rel: "modulepreload", href: url, onload: () => import(url).catch(() => {}) });
  if (tag.hasAttribute("data-trusted-types")) return addLink();
  try {
    // Only a script holds back the load event, at which some clients list the tools for good.
    add("script", { type: "module", src: url });
  } catch {
    addLink(); // A front server has added the policy.
  }
}

/** An extension or a polyfill may bring its host late, or only to the page around this frame. */
function loadWhenHosted(remainingMs: number): void {
  if (document.modelContext ?? window.frameElement?.ownerDocument.modelContext) load(MAIN);
  else if (remainingMs >= 0) window.setTimeout(loadWhenHosted, POLL_MS, remainingMs - POLL_MS);
}

loadWhenHosted(PATIENCE_MS);
export {};

// Talking to webmcp-proxy, and to the shell around this page.

/** @typedef {import("./dom.js").Json} Json */

export const base = document.body.dataset.base ?? "";
/** The origin of the page that saves. Empty where nothing can be saved, as in the demo. */
export const shell = document.body.dataset.shell ?? "";

/** @type {(route: string) => Promise<Response>} */
export const get = (route) => fetch(`${base}/${route}`);

/**
 * A question about a page goes to that page's address, so that it carries that page's cookies.
 * @type {(question: string, target: string, order: object) => Promise<Json>}
 */
export const ask = async (question, target, order) => {
  try {
    // If something else now listens on the port, the question would reach the site.
    await (await get("status")).json();
    const response = await fetch(location.origin + target, {
      method: "POST",
      headers: { "x-webmcp-inspector": question },
      body: JSON.stringify(order),
    });
    return await response.json();
  } catch {
    return { error: "webmcp-proxy did not answer. Is it still running?" };
  }
};

/** @type {(message: Json) => void} */
export const tellTheShell = (message) => {
  if (shell) parent.postMessage(message, shell);
};

// Asking webmcp-proxy.

export const base = document.body.dataset.base ?? "";

/** @type {(route: string) => Promise<Response>} */
export const get = (route) => fetch(`${base}/${route}`);

/**
 * A question about a page goes to that page's address, so that it carries that page's cookies.
 * @type {(question: string, target: string, order: object) => Promise<Record<string, any>>}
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

// Asking the browser script what it makes of a rule on a live page.

/** @typedef {import("./dom.js").Json} Json */

/**
 * The script that the server sends as `explainer` defines `explainerFor`.
 * @type {(page: Document, rule: Json) => Json}
 */
export const explain = (page, rule) =>
  Reflect.get(window, "explainerFor")(page.defaultView).explain(rule);

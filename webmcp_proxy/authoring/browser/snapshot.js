// A page as scripts and stylesheets left it, as HTML that Python can judge. It imports nothing,
// so that it can be evaluated in a page.

/**
 * Ends once the page has not changed for a moment, or after the longest wait.
 * @type {(page: Document, quiet?: number, longest?: number) => Promise<void>}
 */
export const settled = (page, quiet = 400, longest = 4000) =>
  new Promise((done) => {
    let timer = setTimeout(done, quiet);
    setTimeout(done, longest);
    new MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(done, quiet);
    }).observe(page, { childList: true, subtree: true });
  });

/**
 * What a stylesheet hides says so in the markup. Each form gets `data-webmcp-form`, its place in
 * `querySelectorAll("form")`.
 * @type {(page: Document) => string}
 */
export const snapshot = (page) => {
  // A copy in a document of its own runs no script and loads no picture.
  const copy = page.implementation.createHTMLDocument().importNode(page.documentElement, true);
  const drawn = "body :not(script, style, [type=hidden])";
  const originals = /** @type {NodeListOf<HTMLInputElement>} */ (page.querySelectorAll(drawn));
  const { getAttribute, setAttribute } = Element.prototype; // A form's fields can shadow these.
  copy.querySelectorAll(drawn).forEach((each, index) => {
    const original = originals[index];
    if (getComputedStyle(original).display == "none")
      setAttribute.call(each, "style", `${getAttribute.call(each, "style") ?? ""};display:none`);
  });
  copy.querySelectorAll("form").forEach((form, index) => {
    setAttribute.call(form, "data-webmcp-form", String(index));
  });
  for (const code of copy.querySelectorAll("script, style")) code.textContent = "";
  for (const unread of copy.querySelectorAll("noscript, template")) unread.replaceChildren();
  return `<!doctype html>${copy.outerHTML}`;
};

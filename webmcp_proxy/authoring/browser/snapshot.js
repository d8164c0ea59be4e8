// A page as scripts and stylesheets left it, as HTML that Python can judge. It imports nothing,
// so that it can be evaluated in a page.

const CONTROLS = "input:not([type=hidden]), select, textarea, button";

/** @type {(element: Element) => boolean} */
const isSeen = (element) => {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const { scrollX = 0, scrollY = 0 } = element.ownerDocument.defaultView ?? {};
  const isDrawn = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return isDrawn && width > 1 && height > 1 && right + scrollX > 0 && bottom + scrollY > 0;
};

/**
 * Whether a control is hidden in a form that is shown. A box is often drawn by its label.
 * @type {(control: HTMLInputElement) => boolean}
 */
const isHiddenAlone = (control) => {
  const labels = /^(checkbox|radio)$/.test(control.type) ? [...(control.labels ?? [])] : [];
  return !!control.form && isSeen(control.form) && ![control, ...labels].some(isSeen);
};

/**
 * Each form gets `data-webmcp-form`, its place in `querySelectorAll("form")`.
 * @type {(page: Document) => string}
 */
export const snapshot = (page) => {
  // A copy in a document of its own runs no script and loads no picture.
  const copy = page.implementation.createHTMLDocument().importNode(page.documentElement, true);
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (page.querySelectorAll(CONTROLS));
  copy.querySelectorAll(CONTROLS).forEach((control, index) => {
    if (isHiddenAlone(controls[index])) control.setAttribute("hidden", "");
  });
  copy.querySelectorAll("form").forEach((form, index) => {
    form.setAttribute("data-webmcp-form", String(index));
  });
  for (const unread of copy.querySelectorAll("script, style, noscript, template")) unread.remove();
  return `<!doctype html>${copy.outerHTML}`;
};

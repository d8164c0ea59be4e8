// Noting which button showed a form, so that its rule gets `open`. `scan` reads the same marks.

import { all, until } from "./dom.js";

export const FIELDS = "input:not([type=hidden]), select, textarea";
const BUTTONS = "button, [role=button], summary, a, input[type=button]";
const SECONDS_TO_OPEN = 3;

/** @type {(element: Element) => boolean} */
export const isShown = (element) =>
  Element.prototype.checkVisibility.call(element, { visibilityProperty: true });

/** @type {(page: Document) => void} */
export const watchForOpeners = (page) => {
  let clicks = 0;
  /** @param {MouseEvent} event */
  const noteClick = async ({ isTrusted, target }) => {
    if (!isTrusted) return;
    const click = ++clicks;
    const button = /** @type {Element} */ (target).closest?.(BUTTONS);
    if (!button || button.closest("form")) return;
    const { pathname } = page.location;
    const shown = all(FIELDS, page).filter(isShown);
    const wasOpen = new Set(shown.map((field) => field.form ?? field));
    const opened = () =>
      all(FIELDS, page).filter((field) => isShown(field) && !wasOpen.has(field.form ?? field));
    await until(() => click != clicks || opened().length, SECONDS_TO_OPEN);
    // A form at another path is that page's own.
    if (click != clicks || page.location?.pathname != pathname || !opened().length) return;
    const number = button.getAttribute("data-webmcp-shows") ?? String(click);
    button.setAttribute("data-webmcp-shows", number);
    for (const field of opened()) field.setAttribute("data-webmcp-shown-by", number);
  };
  page.addEventListener("click", noteClick, true);
};

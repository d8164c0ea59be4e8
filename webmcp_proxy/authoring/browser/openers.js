// Finds by trying which element shows a hidden form. The network must be cut first.

const PRESSABLE =
  "button, [type=button], summary, label[for], [role=button], [role=tab], [onclick], a, [class*=btn]:not(:has(*))";
const MARK = "data-webmcp-may-open";
const MOST_TRIES = 40;

/** @param {Element} element */
const leavesThePage = (element) =>
  element instanceof HTMLAnchorElement &&
  !element.matches("[onclick], [href^='#'], [href^='javascript:'], :not([href])");

/** @param {Element | null} element */
const hasHandCursor = (element) => !!element && getComputedStyle(element).cursor == "pointer";

/** @param {Element} element */
const mayOpen = (element) =>
  !leavesThePage(element) &&
  !element.matches("input:not([type=button]), select, form button:not([type=button])") &&
  (element.matches(PRESSABLE) || (hasHandCursor(element) && !hasHandCursor(element.parentElement)));

/**
 * The elements that may open the form. Those that name one of its wrappers come first, and then
 * the nearest.
 * @param {Element} form
 * @param {(element: Element) => boolean} isShown
 */
function likelyOpeners(form, isShown) {
  /** @type {Element[]} */
  const wrappers = [];
  for (let each = form.parentElement; each; each = each.parentElement) wrappers.push(each);
  const ids = [form, ...wrappers].flatMap((each) => each.getAttribute("id") || []);
  /** @param {Element} element */
  const distance = (element) =>
    [...element.attributes].some(({ value }) => value.split(/[^\w-]/).some((w) => ids.includes(w)))
      ? -1
      : wrappers.findIndex((wrapper) => wrapper.contains(element));
  return [...document.querySelectorAll("body *")]
    .filter((element) => mayOpen(element) && isShown(element) && !element.contains(form))
    .map((element) => ({ element, distance: distance(element) }))
    .sort((one, other) => one.distance - other.distance)
    .map(({ element }) => element);
}

/**
 * Calls back when the page tries to leave, or to write to its own site.
 * @param {() => void} notice
 */
function watchForActs(notice) {
  /** @type {(method: string | undefined, url: string | URL) => void} */
  const sending = (method = "GET", url) => {
    const isOwn = new URL(url, location.href).origin == location.origin;
    if (isOwn && method.toUpperCase() != "GET") notice();
  };
  const { fetch } = window;
  const { open } = XMLHttpRequest.prototype;
  window.fetch = (input, options) => {
    if (input instanceof Request) sending(options?.method ?? input.method, input.url);
    else sending(options?.method, input);
    return fetch(input, options);
  };
  /** @type {(this: XMLHttpRequest, method: string, url: string | URL) => void} */
  XMLHttpRequest.prototype.open = function (method, url) {
    sending(method, url);
    open.call(this, method, url, true);
  };
  window.navigation.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument) return;
    event.preventDefault();
    notice();
  });
}

/** Frameworks draw in microtasks. No timer runs meanwhile, so no pop-up is taken for an effect. */
async function drawn() {
  for (let turn = 0; turn < 20; turn++) await Promise.resolve();
  for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
}

/**
 * Numbers the elements that may open the form, so that a snapshot tells them apart.
 * @param {Element} form
 * @param {(element: Element) => boolean} isShown
 */
export function markCandidates(form, isShown) {
  for (const [number, element] of likelyOpeners(form, isShown).slice(0, MOST_TRIES).entries()) {
    element.setAttribute(MARK, `${number}`);
  }
}

/**
 * The number of the marked element that shows the form and does nothing else.
 * @param {() => boolean} isOpen
 */
export async function findOpener(isOpen) {
  let hasActed = false;
  watchForActs(() => (hasActed = true));
  for (let number = 0; number < MOST_TRIES; number++) {
    hasActed = false;
    /** @type {HTMLElement | null} */ (document.querySelector(`[${MARK}="${number}"]`))?.click();
    await drawn();
    if (isOpen()) return hasActed ? null : number;
  }
  return null;
}

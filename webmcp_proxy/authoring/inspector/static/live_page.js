// The site's page in the frame: where it is, and when it or its forms change.

import { leaveFor } from "./cutting_off.js";
import { all, until } from "./dom.js";
import { modelContextOf } from "./model_context.js";
import { FIELDS, isShown, watchForOpeners } from "./openers.js";

const LOOK_EVERY_MS = 150;

/** @type {(page: Document) => string} */
export const targetOf = ({ location }) => (location ? location.pathname + location.search : "");

/** @type {WeakMap<object, number>} */
const ids = new WeakMap();
let lastId = 0;
/** @type {(node: object) => number | undefined} */
const idOf = (node) => (ids.has(node) ? ids : ids.set(node, ++lastId)).get(node);

/**
 * A page, and the pages of the site that it shows in frames.
 * @type {(page: Document) => Document[]}
 */
const withItsFrames = (page) => {
  const inner = all("iframe", page).map(({ contentDocument }) => contentDocument);
  return [page, ...inner.filter((each) => each?.URL.startsWith("http")).flatMap(withItsFrames)];
};

/** Fires "arrived" for a new document, "changed" when its forms have changed, and "toolchange". */
export class LivePage extends EventTarget {
  /** @type {Document | null | undefined} Null if the frame shows what we may not read. */
  page;
  /** The address that the person asked for, by a link or by name. */
  asked;
  /** The last address that may be loaded again, as loading it changes nothing. */
  repeatable;
  /** True while the page shows what a call did. The cards then stay those of the call's form. */
  isCalled = false;
  /** True while a tool is being tried. */
  isBusy = false;
  /** @type {WeakSet<Document>} The pages on which a call has ended. */
  usedPages = new WeakSet();
  arrivedAt = 0;

  #frame;
  /** @type {WeakSet<Document>} */
  #watched = new WeakSet();
  #isSubmitting = false;
  #submittedTo = "";
  #isBlank = true;
  #seen = "";
  #announced = "";

  /**
   * @param {HTMLIFrameElement} frame
   * @param {string} asked
   */
  constructor(frame, asked) {
    super();
    this.asked = asked;
    [this.repeatable] = asked.split("?");
    this.#frame = frame;
    frame.addEventListener("load", () => this.#look());
    setInterval(() => this.#look(), LOOK_EVERY_MS);
  }

  /** The page's path and query. */
  get target() {
    return (this.page && targetOf(this.page)) || this.asked;
  }

  /** The same with its fragment, by which some sites choose what they show. */
  get address() {
    return this.target + (this.page?.location?.hash ?? "");
  }

  /** The page, and each page in a frame of it that has fields. */
  get pages() {
    const pages = this.page ? withItsFrames(this.page) : [];
    return pages.filter((page) => page == this.page || page.querySelector(FIELDS));
  }

  /** @param {string} target */
  pageAt(target) {
    return this.pages.find((page) => targetOf(page) == target);
  }

  /** True if the page is the direct answer to a form, which a second request would repeat. */
  get wasSubmitted() {
    return this.target == this.#submittedTo;
  }

  /** @param {string} address */
  async open(address) {
    Object.assign(this, { asked: address, isCalled: false });
    this.#isSubmitting = false;
    const view = this.#frame.contentWindow;
    if (address.includes("#")) {
      // To go to a fragment of the page that is shown would not load it again.
      leaveFor(view, "about:blank");
      await until(() => this.#frame.contentDocument?.URL == "about:blank", 5);
    }
    this.#isBlank = true;
    leaveFor(view, location.origin + address);
    await new Promise((resume) => this.addEventListener("arrived", resume, { once: true }));
  }

  /** Let the cards follow the page again, after a call. */
  follow() {
    if (!this.isCalled) return;
    this.isCalled = false;
    this.#announced = "";
  }

  #look() {
    const page = this.#frame.contentDocument;
    if (page?.URL == "about:blank" || page?.readyState == "loading") return;
    if (page !== this.page || (!page && this.#isBlank)) this.#arrive(page);
    if (page) for (const each of withItsFrames(page)) this.#watch(each);
    const fields = this.pages.flatMap((each) => all(`${FIELDS}, [data-webmcp-tool]`, each));
    const states = fields.map((field) => [idOf(field), isShown(field)]);
    const seen = `${this.pages.map(idOf)} ${this.address} ${states}`;
    // Scripts build a form piece by piece, so a change is announced once it has stopped.
    if (seen == this.#seen && seen != this.#announced) {
      this.#announced = seen;
      this.dispatchEvent(new Event("changed"));
    }
    this.#seen = seen;
  }

  /** @param {Document | null} page */
  #arrive(page) {
    this.page = page;
    this.arrivedAt = performance.now();
    const { redirectCount, type } = navigationOf(page) ?? {};
    this.#submittedTo = this.#isSubmitting && !redirectCount ? this.target : "";
    if (this.#isSubmitting || type == "back_forward") this.asked = "";
    if (type == "back_forward") this.follow();
    this.#isSubmitting = this.#isBlank = false;
    // Unlike "submit", this also comes when a script calls form.submit().
    page?.addEventListener("formdata", () => (this.#isSubmitting = true), true);
    page?.addEventListener("click", (event) => this.#noteLink(event), true);
    this.dispatchEvent(new Event("arrived"));
  }

  /** @param {Document} page */
  #watch(page) {
    if (this.#watched.has(page)) return;
    this.#watched.add(page);
    const relay = () => this.dispatchEvent(new Event("toolchange"));
    modelContextOf(page).addEventListener("toolchange", relay);
    watchForOpeners(page);
    const movedOn = () => this.isBusy || this.follow();
    page.defaultView?.addEventListener("popstate", movedOn);
    page.addEventListener("click", ({ isTrusted, target }) => {
      const pressed = /** @type {Element} */ (target).closest?.("a, button, [role=button]");
      if (isTrusted && pressed) movedOn();
    });
  }

  /** @param {MouseEvent} event */
  #noteLink({ target, isTrusted }) {
    const link = /** @type {Element} */ (target).closest?.("a[href]");
    const { pathname, search, href } = /** @type {HTMLAnchorElement} */ (link ?? {});
    if (!link || !isTrusted || !href?.startsWith("http") || pathname + search == this.target)
      return;
    this.asked = pathname + search;
    this.#isSubmitting = false;
    this.follow();
  }
}

/** @type {(page?: Document | null) => PerformanceNavigationTiming | undefined} */
export const navigationOf = (page) =>
  /** @type {PerformanceNavigationTiming | undefined} */ (
    page?.defaultView?.performance.getEntriesByType("navigation")[0]
  );

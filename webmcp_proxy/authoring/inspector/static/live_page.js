// The site's page in the frame: where it is, and when it or its forms change.

import { modelContextOf } from "./tryout.js";

const LOOK_EVERY = 150;

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Fires "arrived" for a new document, "changed" when its forms have changed, and "toolchange". */
export class LivePage extends EventTarget {
  /** @type {Document | null | undefined} Null if the frame shows what we may not read. */
  page;
  /** The path and query that the person asked for, by a link or by name. */
  asked;
  /** The last page that may be loaded again, as loading it changes nothing. */
  repeatable;
  /** Whether a call has had the page, so that what it shows now is the call's doing. */
  isCalled = false;
  arrivedAt = 0;

  #frame;
  #loads = 0;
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
    setInterval(() => this.#look(), LOOK_EVERY);
  }

  get target() {
    const address = this.page?.location;
    return address ? address.pathname + address.search : this.asked;
  }

  /** Whether the page is the direct answer to a form, which a second request would repeat. */
  get wasSubmitted() {
    return this.target == this.#submittedTo;
  }

  /** @type {PerformanceNavigationTiming | undefined} */
  get navigation() {
    const entries = this.page?.defaultView?.performance.getEntriesByType("navigation");
    return /** @type {PerformanceNavigationTiming | undefined} */ (entries?.[0]);
  }

  /** @param {string} target */
  open(target) {
    Object.assign(this, { asked: target, isCalled: false });
    this.#isSubmitting = false;
    this.#isBlank = true;
    this.#frame.contentWindow?.location.replace(location.origin + target);
    return new Promise((resume) => this.addEventListener("arrived", resume, { once: true }));
  }

  #look() {
    const page = this.#frame.contentDocument;
    if (page?.URL == "about:blank" || page?.readyState == "loading") return;
    if (page !== this.page || (!page && this.#isBlank)) this.#arrive(page);
    const forms = [...(page?.querySelectorAll("form") ?? [])];
    const shapes = forms.map((form) => form.querySelectorAll("input, select, textarea").length);
    const tools = page?.querySelectorAll("[data-webmcp-tool]:not(form)").length;
    const seen = `${this.#loads} ${this.target} ${shapes} ${tools}`;
    // Only once it has stopped changing, as scripts build a form piece by piece.
    if (seen == this.#seen && seen != this.#announced) {
      this.#announced = seen;
      this.dispatchEvent(new Event("changed"));
    }
    this.#seen = seen;
  }

  /** @param {Document | null} page */
  #arrive(page) {
    this.page = page;
    this.#loads++;
    this.arrivedAt = performance.now();
    this.#submittedTo = this.#isSubmitting && !this.navigation?.redirectCount ? this.target : "";
    if (this.#isSubmitting) this.asked = "";
    this.#isSubmitting = this.#isBlank = false;
    if (page) {
      const relay = () => this.dispatchEvent(new Event("toolchange"));
      modelContextOf(page).addEventListener("toolchange", relay);
      // Unlike "submit", this also comes when a script calls form.submit().
      page.addEventListener("formdata", () => (this.#isSubmitting = true), true);
      page.addEventListener("click", (event) => this.#noteLink(event), true);
    }
    this.dispatchEvent(new Event("arrived"));
  }

  /** @param {MouseEvent} event */
  #noteLink({ target, isTrusted }) {
    const link = /** @type {Element} */ (target).closest?.("a[href]");
    const { pathname, search, href } = /** @type {HTMLAnchorElement} */ (link ?? {});
    if (!link || !isTrusted || !href?.startsWith("http") || pathname + search == this.target)
      return;
    Object.assign(this, { asked: pathname + search, isCalled: false });
    this.#isSubmitting = false;
  }
}

// Outlines around the forms of the live page. They lie over the frame, so the page stays as it is.

import { all, element } from "./dom.js";
import { isShown } from "./openers.js";

/** @typedef {{ card: HTMLElement, outline: HTMLElement, form?: Element | null }} Link */

export class Outlines {
  /** @type {Link[]} */
  #links = [];
  #layer;
  #live;

  /**
   * @param {HTMLElement} layer
   * @param {import("./live_page.js").LivePage} live
   */
  constructor(layer, live) {
    this.#layer = layer;
    this.#live = live;
    const draw = () => {
      for (const link of this.#links) this.#place(link);
      requestAnimationFrame(draw);
    };
    draw();
  }

  /**
   * @param {HTMLElement[]} cards
   * @param {Map<string, Element[]>} forms those of each page, as they were when it was asked about
   */
  show(cards, forms) {
    const withForms = cards.filter(({ dataset }) => dataset.mode != "executor");
    this.#links = withForms.map((card) => {
      const { number, tool, place, target = "" } = card.dataset;
      const label = element("button", { type: "button" }, `${number} ${tool ?? "no tool"}`);
      const outline = element("div", { className: tool ? "outline" : "outline bare" }, label);
      const link = { card, outline, form: place ? forms.get(target)?.[Number(place)] : null };
      label.addEventListener("click", () => card.focus());
      card.querySelector(".number")?.addEventListener("click", () => {
        this.#layer.scrollIntoView({ block: "nearest" });
        this.reveal(card);
      });
      return link;
    });
    this.#layer.replaceChildren(...this.#links.map(({ outline }) => outline));
  }

  /**
   * Scroll the live page, and nothing around it, to a card's form.
   * @param {Element | null} card
   */
  reveal(card) {
    const link = this.#links.find((each) => each.card == card);
    const box = link && this.#boxOf(link);
    const view = this.#live.page?.defaultView;
    if (!view || !box?.height || (box.top >= 0 && box.bottom <= view.innerHeight)) return;
    const top = box.top - Math.max(40, (view.innerHeight - box.height) / 2);
    view.scrollBy({ top, behavior: "instant" });
  }

  /** @param {Element} card */
  areaOf(card) {
    const link = this.#links.find((each) => each.card == card);
    const { width = 0, height = 0 } = (link && this.#boxOf(link)) ?? {};
    return width * height;
  }

  /** @param {Link} link */
  #formOf({ form, card }) {
    if (form?.isConnected && form.ownerDocument.defaultView) return form;
    const { tool, selector, target = "" } = card.dataset;
    const css = tool ? `[data-webmcp-tool="${CSS.escape(tool)}"]` : selector;
    return css ? this.#live.pageAt(target)?.querySelector(css) : null;
  }

  /**
   * Where a form is within the live page, also if a frame holds it. Undefined if it is not shown.
   * @param {Link} link
   */
  #boxOf(link) {
    const form = this.#formOf(link);
    if (!form || !isShown(form)) return;
    const box = form.getBoundingClientRect();
    let frame = form.ownerDocument.defaultView?.frameElement;
    for (
      ;
      frame && frame.ownerDocument != document;
      frame = frame.ownerDocument.defaultView?.frameElement
    ) {
      const { left, top } = frame.getBoundingClientRect();
      box.x += left + frame.clientLeft;
      box.y += top + frame.clientTop;
    }
    return box;
  }

  /** @param {Link} link */
  #place(link) {
    const { card, outline } = link;
    const form = this.#formOf(link);
    const box = this.#boxOf(link);
    outline.hidden = !box || !box.width;
    for (const note of all(".unseen", card)) note.hidden = !form || !outline.hidden;
    // A field named "matches" would hide the form's own method.
    const isUnderThePointer = !!form && Element.prototype.matches.call(form, ":hover");
    const isHighlighted = card.matches(":hover, :focus-within") || isUnderThePointer;
    for (const each of [card, outline]) each.classList.toggle("highlighted", isHighlighted);
    if (!box) return;
    outline.classList.toggle("at-the-top", box.top < 28);
    const [left, top, width, height] = [box.left, box.top, box.width, box.height].map(
      (n) => `${n}px`,
    );
    Object.assign(outline.style, { left, top, width, height });
  }
}

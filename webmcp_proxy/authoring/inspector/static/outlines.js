// Outlines around the forms of the live page. They lie over the frame, so the page stays as it is.

import { element } from "./tryout.js";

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
   * @param {Element[]} forms as they were when the cards were asked for
   */
  show(cards, forms) {
    const withForms = cards.filter(({ dataset }) => dataset.mode != "executor");
    this.#links = withForms.map((card) => {
      const { number, tool, place } = card.dataset;
      const label = element("button", { type: "button" }, `${number} ${tool ?? "no tool"}`);
      const outline = element("div", { className: tool ? "outline" : "outline bare" }, label);
      const link = { card, outline, form: place ? forms[Number(place)] : null };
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
    const box = link && this.#formOf(link)?.getBoundingClientRect();
    const view = this.#live.page?.defaultView;
    if (!view || !box?.height || (box.top >= 0 && box.bottom <= view.innerHeight)) return;
    const top = box.top - Math.max(40, (view.innerHeight - box.height) / 2);
    view.scrollBy({ top, behavior: "instant" });
  }

  /** @param {Element} card */
  areaOf(card) {
    const link = this.#links.find((each) => each.card == card);
    const { width = 0, height = 0 } = (link && this.#formOf(link)?.getBoundingClientRect()) ?? {};
    return width * height;
  }

  /** @param {Link} link */
  #formOf({ form, card }) {
    const { page } = this.#live;
    if (form?.isConnected && form.ownerDocument == page) return form;
    const { tool, selector } = card.dataset;
    const css = tool ? `[data-webmcp-tool="${CSS.escape(tool)}"]` : selector;
    return css ? page?.querySelector(css) : null;
  }

  /** @param {Link} link */
  #place(link) {
    const { card, outline } = link;
    const form = this.#formOf(link);
    const box = form?.checkVisibility({ visibilityProperty: true }) && form.getBoundingClientRect();
    outline.hidden = !box || !box.width;
    card.querySelector(".unseen")?.toggleAttribute("hidden", !form || !outline.hidden);
    const isUnderThePointer = !!form && card.matches.call(form, ":hover"); // A field may be so named.
    const isHeeded = card.matches(":hover, :focus-within") || isUnderThePointer;
    for (const each of [card, outline]) each.classList.toggle("heeded", isHeeded);
    if (!box) return;
    outline.classList.toggle("at-the-top", box.top < 28);
    const [left, top, width, height] = [box.left, box.top, box.width, box.height].map(
      (n) => `${n}px`,
    );
    Object.assign(outline.style, { left, top, width, height });
  }
}

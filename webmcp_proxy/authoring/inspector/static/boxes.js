// The checkboxes that an agent may not touch. The publisher says which the stand-in ticks.

import { all, element, pause } from "./dom.js";

/** @typedef {import("./dom.js").Json} Json */

/**
 * The script's fields that are boxes for the person, each with its element.
 * @type {(page: Document, explanation: Json) => { field: Json, box: HTMLInputElement }[]}
 */
const boxesOn = (page, { fields = [], formIndex }) => {
  const form = all("form", page)[formIndex];
  const boxes = all("input[type=checkbox]", page).filter((box) => !form || box.form == form);
  return fields
    .filter((/** @type {Json} */ { owner }) => owner == "person")
    .map((/** @type {Json} */ field) => {
      const isSame = (/** @type {Element} */ box) =>
        ["id", "name", "value"].every(
          (key) => box.getAttribute(key) == field.control.attributes[key],
        );
      const place = boxes.findIndex(isSame);
      return { field, box: place < 0 ? undefined : boxes.splice(place, 1)[0] };
    })
    .filter((/** @type {Json} */ { box }) => box);
};

export class Boxes {
  element = element("fieldset", { className: "boxes", hidden: true });
  /** @type {Map<string, HTMLInputElement>} The publisher's choices, by the field's name. */
  #choices = new Map();

  /**
   * @param {Document} page
   * @param {Json} explanation
   */
  show(page, explanation) {
    const found = boxesOn(page, explanation);
    const shape = found.map(({ field }) => field.name).join("\n");
    if (shape == this.element.dataset.shape) return;
    const labels = found.map(({ field, box }) => {
      // Many a site insists on consent without saying that it is required.
      const isNeeded = field.isRequired || field.asksForConsent || explanation.button?.isDisabled;
      const checked = box.checked || !!isNeeded;
      const choice =
        this.#choices.get(field.name) ?? element("input", { type: "checkbox", checked });
      this.#choices.set(field.name, choice);
      return element("label", {}, choice, field.label || field.name);
    });
    this.element.dataset.shape = shape;
    this.element.hidden = !found.length;
    this.element.replaceChildren(element("legend", {}, "The visitor ticks"), ...labels);
  }

  /**
   * Make the page's boxes as the publisher chose.
   * @param {Document} page
   * @param {Json} explanation
   */
  async applyTo(page, explanation) {
    for (const { field, box } of boxesOn(page, explanation)) {
      if (box.checked == (this.#choices.get(field.name) ?? box).checked) continue;
      box.click();
      await pause(50); // The page may enable its button now.
    }
  }
}

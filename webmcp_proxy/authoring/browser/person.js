// Doing the person's part of a call, for `call` and the inspector. It imports nothing, because
// `call` evaluates it in the page.

/**
 * The form of a call that waits for the person. Our script marks it, and so does Chromium.
 * @type {(page: Document) => Element | null}
 */
export const waitingForm = (page) =>
  page.querySelector("[data-webmcp-waiting]") ??
  (CSS.supports("selector(:tool-form-active)")
    ? page.querySelector("form:tool-form-active:not([toolautosubmit])")
    : null);

/**
 * True for Chromium's own tool, whose call stays open. Ours has answered `waiting` by now.
 * @type {(form: Element) => boolean}
 */
export const keepsCallOpen = (form) => !form.hasAttribute("data-webmcp-waiting");

const { contains } = Node.prototype; // A form's fields can shadow it.

/** @type {(form: Element) => HTMLInputElement[]} */
const controlsOf = (form) =>
  /** @type {HTMLInputElement[]} */ ([
    ...form.ownerDocument.querySelectorAll("input, select, textarea, button"),
  ]).filter((control) => control.form == form || contains.call(form, control));

/** @type {(form: Element) => HTMLInputElement[]} */
const submitButtons = (form) =>
  controlsOf(form).filter(({ type }) => /^(submit|image)$/.test(type));

/** @type {(form: Element) => HTMLInputElement | null | undefined} */
const buttonOf = (form) =>
  keepsCallOpen(form)
    ? submitButtons(form).find((button) => !button.disabled)
    : /** @type {HTMLInputElement} */ (form.ownerDocument.querySelector("[data-webmcp-submit]"));

/** @type {(control: HTMLInputElement) => string} */
const labelOf = (control) =>
  control.labels?.[0]?.innerText.trim().slice(0, 120) || control.name || control.id;

/**
 * The lone checkboxes that are not ticked. One may be hidden behind a drawn box, but not its label.
 * @type {(form: Element) => HTMLInputElement[]}
 */
export const untickedBoxes = (form) => {
  const boxes = controlsOf(form).filter(({ type }) => type == "checkbox");
  return boxes.filter(
    (box) =>
      !box.checked &&
      !box.disabled &&
      !boxes.some((other) => other != box && other.name && other.name == box.name) &&
      [box, ...(box.labels ?? [])].some((each) => each.checkVisibility()),
  );
};

/** @type {(box: HTMLInputElement) => Promise<unknown>} */
const toggle = (box) => {
  box.click();
  return new Promise((resume) => setTimeout(resume, 50)); // For the page to enable its button.
};

/**
 * Tick the boxes without which the form cannot be sent, and give their labels.
 * @type {(form: Element) => Promise<string[]>}
 */
export const giveConsent = async (form) => {
  const boxes = untickedBoxes(form);
  for (const box of boxes) if (box.required || box.ariaRequired == "true") await toggle(box);
  if (buttonOf(form)?.disabled) {
    // Nothing says which box the button waits for, so tick them all and take back the needless.
    const others = boxes.filter((box) => !box.checked);
    for (const box of others) await toggle(box);
    for (const box of others) {
      const wasEnabled = !buttonOf(form)?.disabled;
      await toggle(box);
      if (wasEnabled && buttonOf(form)?.disabled) await toggle(box);
    }
  }
  return boxes.filter((box) => box.checked).map(labelOf);
};

/**
 * What keeps the person from sending the form as it is.
 * @type {(form: Element) => string[]}
 */
export const obstacles = (form) => {
  const button = buttonOf(form);
  const isValidated = !form.hasAttribute("novalidate") && !button?.formNoValidate;
  const invalid = controlsOf(form)
    .filter((control) => isValidated && control.willValidate && !control.validity.valid)
    .map((control) => `${control.name || control.id}: ${control.validationMessage}`);
  if (invalid.length) return invalid;
  if (button?.disabled) return ["Its button is disabled."];
  const isSentByEnter = form.localName == "form" && !submitButtons(form).length;
  return button || isSentByEnter ? [] : ["It is not clear which button sends it; set submit."];
};

/** @type {(form: Element) => void} */
export const send = (form) => {
  const button = buttonOf(form);
  if (button) button.click();
  else HTMLFormElement.prototype.requestSubmit.call(form);
};

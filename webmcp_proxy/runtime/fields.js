// A tool's parameters: their schema, checking a call against them, and filling them in.

import { controlsOf, intercept, isChoice, isShown, listen, sleep, stop } from "./common.js";

/** Honeypots are hidden in all of these ways. @param {Element} element */
const isInView = (element) => {
  const { right, bottom, width, height } = element.getBoundingClientRect();
  return (
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    !element.closest("[aria-hidden=true],[inert]") &&
    Math.min(width, height, right + scrollX, bottom + scrollY) > 1
  );
};

/** A styled checkbox or select hides the real one, and shows its label. @param {Control} control */
const isVisible = (control) =>
  isInView(control) ||
  ((isChoice(control) || !!control.options) && [...(control.labels ?? [])].some(isInView));

/** @type {(controls: Control[]) => Json} */
const schemaOf = (controls) => {
  const [control] = controls;
  const { type, options } = control;
  if (type == "checkbox" && !controls[1]) return { type: "boolean" };
  if (options || isChoice(control)) {
    const choices = (options ? [...options] : controls).filter(
      (each) => !each.matches(":disabled"),
    );
    const one = {
      type: "string",
      enum: choices.map((each) => each.value),
      anyOf: choices.map((/** @type {any} */ each) => ({
        const: each.value,
        title: (each.label ?? each.labels[0]?.textContent ?? each.value).trim(),
      })),
    };
    return type == "checkbox" || control.multiple ? { type: "array", items: one } : one;
  }
  /** @param {string} name */
  const limit = (name) =>
    control.getAttribute(name) ? Number(control.getAttribute(name)) : undefined;
  if (/number|range/.test(type))
    return { type: "number", minimum: limit("min"), maximum: limit("max") };
  return {
    type: "string",
    format: { email: "email", url: "uri", date: "date" }[type],
    pattern: control.pattern ? `^(?:${control.pattern})$` : undefined,
    minLength: limit("minlength"),
    maxLength: limit("maxlength"),
  };
};

/** The listed parameters, by name. @type {(form: HTMLFormElement, rule: Rule) => Map<string, Field>} */
export const fieldsOf = (form, rule) => {
  const fields = new Map();
  const isDraft = rule.mode == "draft";
  const isOpen = isShown(form);
  for (const param of rule.params) {
    const usable = controlsOf(form, param).filter(
      (control) =>
        (control.name || control.id) &&
        !control.matches("fieldset,:disabled,[readonly],[type=file]") &&
        (control.type != "hidden" || (param.allowHidden && !isDraft)),
    );
    const byName = Map.groupBy(usable, (control) => control.name.trim() || control.id);
    for (const [name, controls] of byName) {
      const schema = { ...schemaOf(controls), description: param.description };
      const { type } = controls[0];
      // A selector that sweeps up several fields never takes in consent, a password or a honeypot.
      const isSweeping = byName.size > 1;
      const isPersonal = type == "password" || (type == "checkbox" && !controls[1]);
      const isUnseen = isOpen && type != "hidden" && !controls.some(isVisible);
      if (
        !fields.has(name) &&
        !(isSweeping && isPersonal) &&
        !((isSweeping || isDraft) && isUnseen)
      ) {
        fields.set(name, {
          controls,
          schema,
          required: controls.some((control) => control.required),
        });
      }
    }
  }
  return fields;
};

/** @type {(field: Field | undefined, value: any) => string | false} */
const faultOf = (field, value) => {
  if (!field) return "no such parameter";
  const { schema, controls } = field;
  const isList = Array.isArray(value);
  if (value === undefined || value === "" || value === false || (isList && !value.length)) {
    if (field.required) return "required";
    if (value === undefined) return false;
  }
  if ((isList ? "array" : typeof value) != schema.type) return "must be of type " + schema.type;
  const choices = (schema.items ?? schema).enum;
  if (choices)
    return [value].flat().some((each) => !choices.includes(each)) && "not one of its choices";
  if (schema.type == "boolean") return false;
  if (value.length > schema.maxLength) return `at most ${schema.maxLength} characters`;
  if (value && value.length < schema.minLength) return `at least ${schema.minLength} characters`;
  // A copy gives the browser's own verdict, and the page sees nothing of it.
  const copy = /** @type {Control} */ (controls[0].cloneNode());
  copy.value = value;
  const isAltered = /range|color/.test(copy.type)
    ? copy.value != String(value).toLowerCase()
    : String(value).trim() && !copy.value;
  return copy.validationMessage || (!!isAltered && "not a valid " + copy.type);
};

/** @type {(fields: Map<string, Field>, input: Json) => string} */
export const faultsOf = (fields, input) =>
  [...new Set([...fields.keys(), ...Object.keys(input)])]
    .map((name) => [
      name,
      faultOf(fields.get(name), Object.hasOwn(input, name) ? input[name] : undefined),
    ])
    .filter(([, fault]) => fault)
    .map((pair) => pair.join(": "))
    .join("; ");

/** @type {(control: Control, value: any) => void} */
const setValue = (control, value) => {
  const chosen = [value].flat();
  if (isChoice(control)) {
    // Frameworks listen for the click. A radio is unchecked by its neighbour's.
    const wanted = value === true || chosen.includes(control.value);
    if (control.checked != wanted && (wanted || control.type != "radio")) control.click();
    return;
  }
  if (control.options)
    for (const option of control.options) option.selected = chosen.includes(option.value);
  // React watches the element's own setter, and ignores a change that went through it.
  else Reflect.set(Object.getPrototypeOf(control), "value", value, control);
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
};

/** Show that the agent filled it, until it is edited or its form is done. @param {Control} control */
const mark = (control) => {
  const until = new AbortController();
  const { outline } = control.style;
  control.style.outline = "2px solid #2563eb";
  for (const type of ["input", "reset", "submit"]) {
    listen(type, until, (event) => {
      if (event.target != control && event.target != control.form) return;
      until.abort();
      control.style.outline = outline;
    });
  }
};

/**
 * Fill the fields, while nothing that the page's handlers start can submit or navigate.
 * `findFields` looks afresh each time, as the page may rebuild the form in between.
 * @type {(findFields: () => Map<string, Field>, input: Json) => Promise<string[]>}
 */
export const fill = async (findFields, input) => {
  const until = new AbortController();
  listen("submit", until, stop);
  listen("navigate", until, (event) => event.destination.sameDocument || stop(event), navigation);
  intercept(HTMLFormElement.prototype, "submit", until, () => {});
  const filled = [];
  try {
    for (const name of findFields().keys()) {
      const controls = Object.hasOwn(input, name) && findFields().get(name)?.controls;
      if (!controls) continue;
      if (filled.push(name) == 1) controls[0].focus();
      for (const control of isChoice(controls[0]) ? controls : [controls[0]]) {
        setValue(control, input[name]);
        if (!isChoice(control) || control.checked) mark(control);
        await sleep(0);
      }
    }
    // Long enough for a debounced handler. The person need not wait for it.
    await new Promise((resolve) => {
      setTimeout(resolve, 350);
      for (const type of ["pointerdown", "keydown"])
        listen(type, until, (event) => event.isTrusted && resolve(0));
    });
  } finally {
    until.abort();
  }
  return filled;
};

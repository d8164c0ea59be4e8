// A tool's parameters: their schema, checking a call against them, and filling them in.

import { controlsOf, intercept, isChoice, isShown, listen, sleep, stop } from "./common.js";

/**
 * Whether it would be seen while its form is. Honeypots are hidden in all of these ways.
 * @type {(element: Element, form: Element) => boolean}
 */
const isInView = (element, form) => {
  const { right, bottom } = element.getBoundingClientRect();
  if (Math.min(right + scrollX, bottom + scrollY) < 0 && isShown(form)) return false;
  for (
    let each = /** @type {Element | null} */ (element);
    each && !each.contains(form);
    each = each.parentElement
  ) {
    const style = getComputedStyle(each);
    if (
      each.matches("[aria-hidden=true],[inert]") ||
      style.display == "none" ||
      style.opacity == "0" ||
      style.visibility != getComputedStyle(form).visibility ||
      [style.left, style.top].some((place) => parseFloat(place) < -900) ||
      (style.overflow != "visible" &&
        [style.width, style.height].some((size) => parseFloat(size) < 2))
    )
      return false;
  }
  return true;
};

/** A styled checkbox or select hides the real one, and shows its label. @param {Control} control */
const isVisible = (control) =>
  [control, ...(isChoice(control) || control.options ? (control.labels ?? []) : [])].some((each) =>
    isInView(each, /** @type {Element} */ (control.form)),
  );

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
      const isUnseen = type != "hidden" && !controls.some(isVisible);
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
  if (/[\r\n]/.test(value) && controls[0].type != "textarea") return "must be one line";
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

/** A field's value, as a call would give it. @type {(field: Field) => any} */
export const valueIn = ({ controls, schema }) => {
  const [control] = controls;
  if (schema.type == "boolean") return control.checked;
  if (!(schema.items ?? schema).enum) return control.value;
  const chosen = [...(control.options ?? controls)]
    .filter((each) => each.matches(":checked"))
    .map((each) => each.value);
  return schema.items ? chosen : chosen[0];
};

/**
 * The page's handlers can rebuild or disable one field as another is filled. They may also
 * reformat text, so that is only checked for being there.
 * @type {(fields: Map<string, Field>, input: Json) => string}
 */
export const lostValues = (fields, input) =>
  Object.entries(input)
    .filter(([name, value]) => {
      const field = fields.get(name);
      const held = field && [valueIn(field)].flat();
      const isText = field && !isChoice(field.controls[0]) && !field.controls[0].options;
      return (
        !held ||
        (isText
          ? `${value}`.trim() && !held[0]
          : [value].flat().some((each) => !held.includes(each)))
      );
    })
    .map(([name]) => name + ": the page did not keep this value")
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
 * Those of `values` that are in `input` are the agent's, and are marked so.
 * `findFields` looks afresh each time, as the page may rebuild the form in between.
 * @type {(findFields: () => Map<string, Field>, values: Json, input: Json) => Promise<void>}
 */
export const fill = async (findFields, values, input) => {
  const until = new AbortController();
  listen("submit", until, stop);
  listen("navigate", until, (event) => event.destination.sameDocument || stop(event), navigation);
  intercept(HTMLFormElement.prototype, "submit", until, () => {});
  let isFirst = true;
  try {
    for (const name of findFields().keys()) {
      const controls = Object.hasOwn(values, name) && findFields().get(name)?.controls;
      if (!controls) continue;
      if (isFirst) controls[0].focus();
      isFirst = false;
      for (const control of isChoice(controls[0]) ? controls : [controls[0]]) {
        setValue(control, values[name]);
        if (name in input && (!isChoice(control) || control.checked)) mark(control);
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
};

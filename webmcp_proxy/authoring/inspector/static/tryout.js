// Fields made from a tool's schema, and its answer in words. The inspector and the demo share
// this file.

import { element } from "./dom.js";
import { isLongText, sampleOf } from "./samples.js";

/** @typedef {import("./dom.js").Json} Json */

/**
 * A control, and how to read it. Left empty, it reads as undefined.
 * @type {(name: string, schema: Json, value: any) => [HTMLElement, () => unknown]}
 */
const controlFor = (name, schema, value) => {
  const multiple = schema.type == "array";
  const one = multiple ? (schema.items ?? {}) : schema;
  if (one.enum) {
    /** @type {any[]} */
    const choices = [...(multiple ? [] : [undefined]), ...one.enum.filter(String)];
    const options = choices.map((choice) => {
      const title = one.anyOf?.find((/** @type {Json} */ each) => each.const == choice)?.title;
      const selected = [value].flat().includes(choice);
      return element("option", { selected }, title?.trim() || String(choice ?? ""));
    });
    const chosen = () => choices.filter((_, index) => options[index].selected);
    const read = () => (multiple && chosen().length ? chosen() : chosen()[0]);
    return [element("select", { multiple }, ...options), read];
  }
  if (schema.type == "boolean") {
    const box = element("input", { type: "checkbox", checked: value === true });
    return [box, () => box.checked]; // Left out, it would stay as the page has it.
  }
  const isNumber = ["number", "integer"].includes(one.type);
  const isLong = multiple || (!isNumber && !schema.format && isLongText(name, schema));
  const control = isLong
    ? element("textarea", { rows: 2, placeholder: multiple ? "One on each line" : "" })
    : element("input", isNumber ? { type: "number", step: "any" } : {});
  control.value = [value ?? []].flat().join("\n");
  const typed = (/** @type {string} */ text) => (isNumber ? Number(text) : text);
  const read = () => (multiple ? control.value.split("\n").map(typed) : typed(control.value));
  return [control, () => (control.value ? read() : undefined)];
};

/**
 * A schema leaves out a label that only repeats the name, as "Your name" does `your-name`.
 * @type {(name: string) => string}
 */
const inWords = (name) => {
  const words = name.replace(/[-_.]+|(?<=[a-z])(?=[A-Z])/g, " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
};

/**
 * A field for each parameter. `values` come first, then samples for those that a form needs.
 * @type {(schema?: Json, values?: Json) => { element: HTMLElement, read: () => Json }}
 */
export const fieldsFor = (schema = {}, values = {}) => {
  const required = schema.required ?? [];
  const fields = Object.entries(schema.properties ?? {}).map(([name, about]) => {
    const isRequired = required.includes(name);
    const isLikelyNeeded = required.length ? isLongText(name, about) : true;
    const isWanted = isRequired || (isLikelyNeeded && about.type == "string");
    const sample = isWanted ? sampleOf(name, about) : undefined;
    const value = Object.hasOwn(values, name) ? values[name] : sample;
    const [control, read] = controlFor(name, about, value);
    control.dataset.parameter = name;
    const hint = element("small", {}, element("code", {}, `${name} `), isRequired && "required");
    const words = element("span", {}, about.description || inWords(name), " ", hint);
    return { name, read, label: element("label", {}, words, control) };
  });
  return {
    element: element("div", { className: "tryout-fields" }, ...fields.map(({ label }) => label)),
    read: () =>
      Object.fromEntries(
        fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined),
      ),
  };
};

/** @type {Record<string, string>} */
const OUTCOMES = {
  waiting: "The form is filled in. The visitor sends it.",
  repeated: "Nothing was sent, since the same input was sent a moment ago.",
  success: "It worked, and the site said so.",
  pending: "The site accepted it, but it is not done yet.",
  sent: "The site took it.",
  continue: "This step was accepted. The form has another.",
  loading: "The form is on its way.",
  error: "It was refused, or not sent. An agent may correct it and call again.",
  unknown: "It may have been sent. An agent is told not to send it again.",
  drafted: "The form is filled in. Sending it is up to the visitor.",
  answered: "The tool answered.",
};

/**
 * An answer in words, and exactly as the agent gets it.
 * @type {(answer: any) => HTMLElement}
 */
export const showAnswer = (answer) => {
  // In mode attributes, it is the next page's JSON-LD.
  const said = (Array.isArray(answer) ? answer.find((each) => each?.result)?.result : answer) ?? {};
  const unlabelled = said.isError ? "error" : said.submitted === false ? "drafted" : "answered";
  const outcome = Object.hasOwn(OUTCOMES, said.outcome) ? said.outcome : unlabelled;
  const reasons = Object.entries(said.fields ?? {}).map(([name, reason]) =>
    element("li", {}, element("code", {}, name), `: ${reason}`),
  );
  const items = (Array.isArray(said.items) ? said.items : []).map((/** @type {Json} */ item) =>
    element("li", {}, String(item.title ?? Object.values(item)[0] ?? "")),
  );
  const exact = element("pre", { tabIndex: 0 }, JSON.stringify(answer ?? null, null, 2));
  const shown = element(
    "div",
    { className: "tryout-answer" },
    element("p", {}, element("b", {}, outcome), " ", OUTCOMES[outcome]),
    said.message && element("blockquote", {}, String(said.message)),
    reasons.length > 0 && element("ul", {}, ...reasons),
    items.length > 0 && element("ol", {}, ...items),
    element("details", {}, element("summary", {}, "Exactly what the agent gets"), exact),
  );
  shown.dataset.outcome = outcome;
  return shown;
};

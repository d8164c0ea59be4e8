// The buttons that change the config. They only ask: the shell shows the change and saves it.

import { all, one } from "./dom.js";
import { shell, tellTheShell } from "./server.js";

/** @typedef {import("./dom.js").Json} Json */

/** @type {HTMLElement | undefined} The button that asked last. */
let asking;

/**
 * The rule with the words that were typed. What was left alone stays with the preset or the page.
 * @type {(rule: Json, form: HTMLFormElement) => Json}
 */
const reworded = (rule, form) => {
  const after = structuredClone(rule);
  for (const { name, value, defaultValue, dataset } of all("[data-word]", form)) {
    if (value == defaultValue) continue;
    const words = value.replace(/\s+/g, " ").trim() || undefined;
    const keys = dataset.param ? paramIn(after, JSON.parse(dataset.param)) : after;
    keys[name] = words;
  }
  // A name that a preset gave before should come first, as in any other rule.
  const { preset, name, description, ...rest } = after;
  return JSON.parse(JSON.stringify({ preset, name, description, ...rest }));
};

/**
 * The rule's own entry for a parameter, which is added if there is none.
 * @type {(rule: Json, param: Json) => Json}
 */
const paramIn = (rule, param) => {
  /** @type {Json[]} */
  const params = (rule.params ??= []);
  const own = params.find(({ name, selector }) => name == param.name && selector == param.selector);
  if (!own) params.push(param);
  return own ?? param;
};

/** @type {(button: HTMLElement) => void} */
const askToSave = (button) => {
  const change = JSON.parse(button.dataset.save ?? "");
  const form = button.closest("form.wording");
  if (form instanceof HTMLFormElement && change.after) {
    if (!form.reportValidity()) return;
    change.after = reworded(change.after, form);
  }
  asking = button;
  tellTheShell({ change });
};

/** @type {(button: HTMLElement) => Promise<void>} */
const copy = async (button) => {
  await navigator.clipboard.writeText(`\n${button.previousElementSibling?.textContent}`);
  button.textContent = "Copied";
};

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("[data-copy]")) copy(target);
  if (!target.matches("[data-save]")) return;
  event.preventDefault();
  askToSave(target);
});

addEventListener("message", ({ origin, data }) => {
  const lesson = origin == shell && data.saved && asking?.closest(".lesson");
  if (lesson) lesson.replaceChildren(one("template", lesson).content);
});

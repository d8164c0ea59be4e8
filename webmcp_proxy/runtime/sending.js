// Submitting a script tool's form, or waiting for the person to, and telling what came of it.

import { all, listen, owned, sleep, stop } from "./common.js";
import { watchSubmit } from "./outcome.js";

/** @param {HTMLButtonElement} button */
const isSubmit = (button) => /submit|image/.test(button.type);

/** @type {(form: HTMLFormElement, rule: Rule) => HTMLButtonElement | undefined} */
const buttonOf = (form, { submit }) =>
  submit
    ? (owned(form, submit)[0] ?? all(submit, form)[0])
    : owned(form, "button,input").find(isSubmit);

/**
 * A form that submits by script often has no method, so GET alone is no proof of a read.
 * @type {(form: HTMLFormElement, rule: Rule) => boolean}
 */
export const isRead = (form, rule) =>
  !/post|dialog/i.test(buttonOf(form, rule)?.formMethod || `${form.getAttribute("method")}`) &&
  !owned(form, "textarea,[type=email],[type=password],[type=file]")[0] &&
  (form.matches("[method],[action^='/'],[role=search],:has([type=search])") ||
    rule.results.some((result) => result.items));

/**
 * Gives the person's submit or click, or nothing if they will not send the form.
 * Chromium answers with the next page only if the submit comes from the call itself, so the
 * person's is held back, to be repeated.
 * @type {(state: ToolState, rule: Rule, begin: () => void, signal: AbortSignal) => Promise<any>}
 */
const awaitPerson = async (state, rule, begin, signal) => {
  const waiting = new AbortController();
  /** @type {Event | undefined} */
  let act;
  for (const type of ["submit", "reset"]) {
    listen(type, waiting, (event) => {
      if (event.target != state.form) return;
      if (type == "submit") stop((act = event));
      waiting.abort();
    });
  }
  listen("click", waiting, async (event) => {
    const button = state.form && buttonOf(state.form, rule);
    if (!button?.contains(event.target)) return;
    begin();
    await sleep(0);
    // The page's click handler took over, so no submit event will come.
    if (event.defaultPrevented || !isSubmit(button)) act ??= event;
  });
  do await sleep(20);
  while (!act && state.form && !signal.aborted && !waiting.signal.aborted);
  waiting.abort();
  return act;
};

/**
 * Gives the answer, or the reason why nothing was sent.
 * @type {(state: ToolState, rule: Rule, input: Json, signal: AbortSignal) => Promise<Json | string>}
 */
export const send = async (state, rule, input, signal) => {
  const form = /** @type {HTMLFormElement} */ (state.form);
  const button = buttonOf(form, rule);
  const reads = isRead(form, rule);
  /** @type {any} */
  let watch;
  const begin = () => {
    watch?.end();
    watch = watchSubmit(rule, reads ? "GET" : "POST");
  };
  if (rule.submit && !button) return "Its button is missing.";
  if (rule.autosubmit) {
    const invalid =
      form.noValidate || button?.formNoValidate ? [] : owned(form, ":not(fieldset):invalid");
    if (invalid[0])
      return invalid.map((each) => each.name + ": " + each.validationMessage).join("; ");
    if (button?.matches(":disabled")) return "Its button is disabled.";
    begin();
    if (button && !isSubmit(button)) button.click();
    else form.requestSubmit(button);
  } else {
    button?.focus();
    const act = await awaitPerson(state, rule, begin, signal);
    if (!act) {
      watch?.end();
      return "The person did not send it.";
    }
    if (act.type == "submit") {
      begin();
      act.target.requestSubmit(act.submitter);
    }
  }
  const answer = await watch.result;
  if (!answer && !(reads && watch.sent.method == "GET")) {
    state.doubt = { ...watch, input };
    return { tool: rule.name, outcome: "unknown", message: settings.unknown };
  }
  watch.end();
  return answer ?? { tool: rule.name, outcome: "error", message: settings.mayRetry };
};

/**
 * After a write whose outcome is unknown, what to answer in place of sending another.
 * @type {(state: ToolState, rule: Rule, input: Json) => Json | undefined}
 */
export const answerInDoubt = (state, rule, input) => {
  const { doubt } = state;
  if (!doubt) return;
  const late = doubt.look();
  if (!late) return { tool: rule.name, outcome: "unknown", message: settings.unknown };
  doubt.end();
  delete state.doubt;
  const isRetry = JSON.stringify(doubt.input) == JSON.stringify(input);
  if (isRetry && late.outcome != "error") return late;
};

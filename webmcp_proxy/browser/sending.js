// Submitting a script tool's form, or waiting for the person to, and telling what came of it.

import { all, intercept, listen, owned, sleep, stop } from "./common.js";
import { lostValues, valueIn } from "./fields.js";
import { watchResults, watchSubmit } from "./outcome.js";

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
  !owned(form, "textarea,[type=email],[type=tel],[type=password],[type=file]")[0] &&
  (form.matches("[method],[role=search],:has([type=search],[name=q],[name=s],[name=query])") ||
    rule.results.some((result) => result.items));

/**
 * Gives a function that does what the person set off, or nothing if they will not send the form.
 * Chromium answers with the next page only if the submit comes from the call itself, so the
 * person's is held back, to be repeated.
 * @type {(form: HTMLFormElement, rule: Rule, begin: () => void, signal: AbortSignal) => Promise<(() => void) | void>}
 */
const awaitPerson = async (form, rule, begin, signal) => {
  const until = new AbortController();
  const { pathname } = location;
  /** @type {Promise<(() => void) | void>} */
  const act = new Promise((resolve) => {
    let isClicking = false;
    listen("submit", until, (event) => {
      if (event.target != form) return;
      stop(event);
      resolve(() => (begin(), form.requestSubmit(event.submitter)));
    });
    intercept(HTMLFormElement.prototype, "submit", until, (call, _, self) =>
      self == form ? resolve(() => (begin(), call())) : call(),
    );
    listen("click", until, async (event) => {
      const button = buttonOf(form, rule);
      if (!button?.contains(event.target)) return;
      begin();
      isClicking = true;
      await sleep(0);
      isClicking = false;
      // The page's click handler took over, so no submit event will come.
      if (event.defaultPrevented || !isSubmit(button)) resolve(() => {});
    });
    listen("reset", until, (event) => event.target == form && resolve());
    listen(
      "navigate",
      until,
      (event) => isClicking || event.destination.sameDocument || resolve(),
      navigation,
    );
    (async () => {
      while (
        !until.signal.aborted &&
        !signal.aborted &&
        form.isConnected &&
        location.pathname == pathname
      )
        await sleep(50);
      setTimeout(resolve); // After a click whose handler has removed the form.
    })();
  });
  const repeat = await act;
  until.abort();
  // Ahead of the page's timers, which may disable the form against a second click.
  if (repeat) await scheduler.postTask(() => {}, { priority: "user-blocking" });
  return repeat;
};

/**
 * Gives the answer, or the reason why nothing was sent.
 * @type {(state: ToolState, rule: Rule, call: Call) => Promise<Json | string>}
 */
const submit = async (state, rule, call) => {
  const form = /** @type {HTMLFormElement} */ (state.form);
  const button = buttonOf(form, rule);
  /** @param {string} selector */
  const faults = (selector) =>
    owned(form, selector)
      .map((each) => each.name + ": " + (each.validationMessage || "refused by the page"))
      .join("; ");
  // A form that was sent and then emptied is invalid too, so it must still hold the values.
  const objection = () =>
    lostValues(state.findFields(), call.input)
      ? ""
      : faults("[aria-invalid=true],.error,.is-invalid");
  /** @type {any} */
  let watch;
  const begin = () => {
    watch?.end();
    watch = watchSubmit(rule, call, objection);
  };
  if (rule.submit && !button) return "Its button is missing.";
  if (rule.autosubmit) {
    const invalid = !form.noValidate && !button?.formNoValidate && faults(":not(fieldset):invalid");
    if (invalid) return invalid;
    if (button?.matches(":disabled")) return "Its button is disabled.";
    begin();
    // Many a page sends its form from the button's click handler, which requestSubmit would skip.
    if (button) button.click();
    else form.requestSubmit();
  } else {
    button?.focus();
    const repeat = await awaitPerson(form, rule, begin, call.signal);
    if (!repeat) {
      watch?.end();
      return "The person did not send it.";
    }
    repeat();
  }
  const answer = await watch.result;
  if (!answer && !(call.reads && watch.sent().method == "GET")) {
    state.doubt = { ...watch, input: call.input };
    return { tool: rule.name, outcome: "unknown", message: settings.unknown };
  }
  watch.end();
  return answer ?? { tool: rule.name, outcome: "error", message: settings.mayRetry };
};

/**
 * One call of a script tool. `prepare` fills the form, and gives the reason if that failed.
 * @type {(state: ToolState, rule: Rule, input: Json, signal: AbortSignal, prepare: (input: Json) => Promise<string>) => Promise<Json | string>}
 */
export const send = async (state, rule, input, signal, prepare) => {
  const { doubt, findFields } = state;
  if (doubt) {
    const late = doubt.look();
    if (!late) return { tool: rule.name, outcome: "unknown", message: settings.unknown };
    doubt.end();
    delete state.doubt;
    if (JSON.stringify(doubt.input) == JSON.stringify(input) && late.outcome != "error")
      return late;
  }
  // What an earlier call filled, and nobody has changed, is no part of this one.
  /** @type {Json} */
  const restored = {};
  const { leftovers } = state;
  for (const [name, field] of findFields()) {
    const earlier = leftovers.get(name);
    const before =
      earlier && `${earlier.filled}` == `${valueIn(field)}` ? earlier.before : valueIn(field);
    if (Object.hasOwn(input, name)) leftovers.set(name, { before, filled: input[name] });
    else if (!field.required && before != null && `${before}` != `${valueIn(field)}`)
      restored[name] = before;
  }
  const until = new AbortController();
  const reads = isRead(/** @type {HTMLFormElement} */ (state.form), rule);
  // A search may show its results while the words are still being typed.
  const lookSinceFilling = reads ? watchResults(rule, until) : undefined;
  const answer =
    (await prepare(restored)) ||
    (await submit(state, rule, { input, signal, reads, lookSinceFilling }));
  until.abort();
  return answer;
};

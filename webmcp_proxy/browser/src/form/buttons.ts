// Which button sends a form, and what the others do.

import {
  confirm_button,
  final_button,
  next_button,
  send_button,
  side_button,
} from "../../../words.json";
import { captionOf } from "../page/text";
import { isShown, isUsable } from "../page/visibility";
import {
  all,
  ancestry,
  attribute,
  closest,
  contains,
  hostsOf,
  matches,
  namesOf,
} from "../platform/dom";
import { unique } from "../platform/collections";
import { anyOf, plain } from "../platform/words";
import type { ButtonRole, Recording } from "../verdict/recording";
import { CONTROLS, type Form } from "./form";
import { isRead } from "./search";

export const SUBMITS = "[type=submit],input[type=image],button:not([type=button],[type=reset])";
const OTHER_BUTTONS =
  ":is([type=button],[role=button],a[onclick],a[href^='javascript:']," +
  ":is(a[href='#'],a:not([href]),div,span):is([class*=btn],[class*=button],[class*=submit]):not(:has(a,button,input)))" +
  ":not([aria-haspopup],[aria-expanded],[aria-pressed],[role=combobox],[role=tab]," +
  ":is([role=toolbar],[role=application],a,button,label) *)";
const NEXT = anyOf(next_button);
const CONFIRMS = anyOf(confirm_button);
const FINAL = anyOf(final_button);
const SENDS = anyOf([...send_button, ...next_button, ...final_button]);
const SIDE = anyOf(side_button);
const HAS_A_WORD = /[a-z]{2}|[^\P{L}a-z]/u; // In some scripts, one letter is a word.
const EVERY_SIDE_PHRASE = RegExp(SIDE, "g");

export interface Forward {
  /** Absent if the form has none, or if we are unsure. */
  button?: HTMLElement;
  isUnsure?: boolean;
  /** The buttons that may send the form. */
  candidates: HTMLElement[];
  /** True if the button only moves to the next step, and so needs nobody's consent. */
  isStep?: boolean;
}

export const captionOfButton = (button: HTMLElement): string =>
  captionOf(button) ||
  (matches(button, "input") ? attribute(button, "value").trim() : "") ||
  attribute(button, "aria-label") ||
  attribute(button, "alt");

const wordingOf = (button: HTMLElement) => plain(captionOfButton(button));

/** "Continue" sends a form, but "Continue shopping" does not. */
export const saysSend = (button: HTMLElement): boolean =>
  SENDS.test(wordingOf(button).replace(EVERY_SIDE_PHRASE, ""));

/** Whether the form's button says that another step follows, or that none does. "Submit" says neither. */
export function whatButtonSays(form: Form): Recording["buttonSays"] {
  const { button, candidates, isStep } = forwardOf(form);
  const wording = (button ? [button] : candidates).map(wordingOf).join(" ");
  return isStep || NEXT.test(wording) ? "next" : FINAL.test(wording) ? "final" : undefined;
}

/** True for Back, Cancel, Preview, Delete and the like. */
function isSideAction(button: HTMLElement): boolean {
  if (matches(button, "[formnovalidate],[type=reset]")) return true;
  // A class such as "btn-reset" only takes the browser's styles off.
  const classes = namesOf(button).replace(/\S*(btn|button)-(reset|clear)\S*/g, "");
  const names = plain(`${attribute(button, "name")} ${classes}`);
  return !saysSend(button) && (SIDE.test(wordingOf(button)) || SIDE.test(names));
}

export function forwardOf(form: Form): Forward {
  const { root, rule } = form;
  const isSeen = (button: HTMLElement) => isUsable(button, root);
  const step = named(form, rule.next).find(isSeen);
  if (step) return { button: step, candidates: [step], isStep: true };
  if (rule.submit) {
    const found = named(form, rule.submit);
    const button = found.find(isSeen) ?? (rule.mode == "script" ? found[0] : undefined);
    // On an earlier step, the last step's button is not shown yet.
    if (button || !found.length) return { button, candidates: found };
  }

  const everySubmit = buttonsOf(form, SUBMITS);
  const submits = everySubmit.filter(isSeen);
  const others = buttonsOf(form, OTHER_BUTTONS).filter(isSeen);
  const fitSubmits = submits.filter((button) => !isSideAction(button));
  // A button with no words is a widget's, such as a calendar's.
  const fitOthers = others.filter(
    (each) => !isSideAction(each) && HAS_A_WORD.test(wordingOf(each)),
  );
  if (isRead(form)) {
    const button = fitSubmits[0] ?? (form.element ? fitOthers.find(saysSend) : fitOthers[0]);
    return { button, candidates: unique([...fitSubmits, ...fitOthers]) };
  }
  if (!everySubmit.length && !others.length) return besideTheForm(form);
  // An editor's toolbar may be made of submit buttons that have no words.
  const worded = fitSubmits.filter(wordingOf);
  const rivals = worded.some(saysSend) ? [] : fitOthers.filter(saysSend);
  const likely = unique([...(worded.length ? worded : fitSubmits), ...rivals]);
  if (likely.length) return plainOneOf(likely);
  if (fitOthers.length) return plainOneOf(fitOthers);
  // The only button of a form sends it, whatever it says.
  const [only] = submits.length == 1 ? submits : [];
  return { button: only, candidates: submits, isUnsure: submits.length > 1 };
}

/** A custom button and the <button> in its shadow root are one. */
function buttonsOf(form: Form, css: string): HTMLElement[] {
  const found = form.all<HTMLElement>(css);
  return found.filter((each) => !hostsOf(each).some((host) => matches(host, SUBMITS)));
}

/** A dialog's buttons often lie beside its form. */
function named(form: Form, css?: string): HTMLElement[] {
  if (!css) return [];
  const own = form.all<HTMLElement>(css);
  return own.length ? own : all(css).filter((each) => !(each as HTMLButtonElement).form);
}

/** A button is plainly the one if all are alike, or if it comes first and alone says that it sends. */
function plainOneOf(candidates: HTMLElement[]): Forward {
  const [first] = candidates;
  const isAlike = (button: HTMLElement) =>
    wordingOf(button) == wordingOf(first!) &&
    attribute(button, "name") == attribute(first!, "name");
  const different = candidates.filter((each) => !isAlike(each));
  const isPlain = !different.length || (saysSend(first!) && !different.some(saysSend));
  return isPlain ? { button: first, candidates } : { candidates, isUnsure: true };
}

/** Looks around a form that has no button of its own. A dialog keeps them in its footer. */
function besideTheForm({ root }: Form): Forward {
  const buttonsIn = (wrapper: Element) =>
    all(`${OTHER_BUTTONS},button`, wrapper).filter(
      (each) => !(each as HTMLButtonElement).form && !isSideAction(each) && wordingOf(each),
    );
  const candidates =
    ancestry(root, 3)
      .map(buttonsIn)
      .find((found) => found.length) ?? [];
  const [button, another] = candidates.filter(saysSend);
  return button && !another
    ? { button, candidates }
    : { candidates, isUnsure: candidates.length > 0 };
}

/** By the rule and the buttons alone. A field that is the person's may yet make it theirs. */
export const whoPresses = (rule: Rule, { isUnsure, isStep }: Forward): "script" | "person" =>
  rule.mode != "draft" && !isUnsure && (rule.autosubmit || isStep) ? "script" : "person";

/** What pressing this element does to the form. Nothing, if it is no button of the form's. */
export function roleOfButton(form: Form, target?: Element): ButtonRole | undefined {
  if (!target) return undefined;
  const isPressed = (button?: HTMLElement) => !!button && contains(button, target);
  const { button, candidates } = forwardOf(form);
  if (isPressed(button)) return "sends";
  const pressed = [...candidates, ...form.all<HTMLElement>(`${SUBMITS},${OTHER_BUTTONS}`)].find(
    isPressed,
  );
  if (!pressed) {
    // A bar that stays in view may have a copy of the form's button.
    const loose = closest(target, `button,${OTHER_BUTTONS}`);
    return loose && !closest(loose, "form") && saysSend(loose) ? "unsure" : undefined;
  }
  // A form with only side actions, such as "Cancel booking", is sent by one of them.
  if (isSideAction(pressed)) return candidates.includes(pressed) ? "unsure" : "other";
  if (saysSend(pressed)) return "sends";
  // The rest are a widget's, such as a calendar's.
  return candidates.includes(pressed) || matches(pressed, SUBMITS) ? "unsure" : undefined;
}

/** The page's forms that have nothing to fill in, and a button such as "Confirm". */
export const formsThatConfirm = (): HTMLElement[] =>
  all(SUBMITS).flatMap((button) => {
    const form = closest(button, "form");
    if (!form || !isShown(button) || !CONFIRMS.test(wordingOf(button))) return [];
    return all(`:is(${CONTROLS}):not([type=checkbox])`, form).some(isShown) ? [] : form;
  });

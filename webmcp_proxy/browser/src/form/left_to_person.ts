// What the person must add before a form can go: consent, a file, a captcha, a secret, and any
// field that we cannot fill.

import { cut } from "../page/text";
import { isShown } from "../page/visibility";
import { all, boxOf, matches, parentOf } from "../platform/dom";
import { forwardOf, whoPresses } from "./buttons";
import { fieldsOf } from "./fields";
import { CONTROLS, type Form } from "./form";
import type { Field } from "./model";
import { asksForConsent, isGivenUp } from "./owners";
import { strayLabels } from "./strays";
import { isEmpty, valueOf } from "./values";
import { firstValueOf, isDisabled } from "./widgets";

const CAPTCHA =
  "iframe:is([src*=captcha],[src*=turnstile]):not([src*=invisible]),[data-sitekey]:not(button,input,[data-size=invisible])";
const CAPTCHA_TOKEN = "[name*=captcha-response],[name*=turnstile-response]";
const HOSTED_CARD =
  "iframe:is([title*=card i],[title*=payment i],[name*=card i],[name*=hosted-field])";
const LONGEST_NAME = 40;

interface Task {
  name: string;
  isDone: boolean;
}

/** A box that once held the button back stays the person's task after it is ticked. */
const onceNeeded = new WeakSet<Element>();

/** Short names of what the person has yet to add. */
export const leftToPerson = (form: Form, fields = fieldsOf(form)): string[] =>
  namesOf(tasksOf(form, fields).filter(({ isDone }) => !isDone));

/** The same, with what the person has added already, so that a tool's description stays as it is. */
export const personsPart = (form: Form, fields = fieldsOf(form)): string[] =>
  namesOf(tasksOf(form, fields));

const namesOf = (tasks: Task[]) => [...new Set(tasks.map(({ name }) => name))];

function tasksOf(form: Form, fields: Field[]): Task[] {
  const isInView = (each: Element) => isShown(each) && boxOf(each).height > 15;
  // A field that may stay empty keeps no form from being sent, so it is named only to one who sends.
  const personSends = () => whoPresses(form.rule, forwardOf(form)) == "person";
  const tasks = fields
    .filter(({ owner }) => owner == "person")
    .filter((field) => isNeeded(field, form, fields) || (isBeyondUs(field) && personSends()))
    .map((field) => ({ name: nameOf(field), isDone: !isEmpty(valueOf(field)) }));
  if (all(CAPTCHA, form.root).some(isInView)) {
    tasks.push({ name: "a captcha", isDone: form.all(CAPTCHA_TOKEN).some(({ value }) => value) });
  }
  if (all(HOSTED_CARD, form.root).some(isInView))
    tasks.push({ name: "payment details", isDone: false });
  for (const { text, marksRequired } of strayLabels(form, fields)) {
    if (marksRequired || personSends()) tasks.push({ name: quoted(text), isDone: false });
  }
  return tasks;
}

/** A widget that we cannot work, or a read-only box that came empty and has a button to fill it. */
function isBeyondUs({ reason, label, controls: [box] }: Field): boolean {
  if (reason != "readonly") return reason == "unfillable";
  const beside = all("button[type=button],input[type=button],[role=button]", parentOf(box)!);
  const isAlone = all(`:is(${CONTROLS}):not([type=hidden])`, parentOf(box)!).length == 1;
  return label != "" && firstValueOf(box) == "" && isAlone && beside.some(isShown);
}

function isNeeded(field: Field, form: Form, fields: Field[]): boolean {
  const { reason, controls, isRequired } = field;
  const [control] = controls;
  // The page itself fills a read-only field.
  if (reason == "readonly" && !isEmpty(valueOf(field))) return onceNeeded.has(control);
  const isNeededNow =
    isRequired ||
    isGivenUp(field) ||
    reason == "captcha" ||
    control.type == "password" ||
    // Where the page marks no field as required, a secret that it asks for is most likely needed.
    (reason == "secret" && !fields.some((each) => each.isRequired)) ||
    matches(control, "[aria-invalid=true]") ||
    (reason == "consent" && holdsTheButtonBack(field, form, fields));
  if (isNeededNow) onceNeeded.add(control);
  return (
    isNeededNow || (reason == "consent" && !isEmpty(valueOf(field)) && onceNeeded.has(control))
  );
}

/** Some pages keep the button disabled until a box is ticked. Others do so while any field is empty. */
function holdsTheButtonBack(box: Field, form: Form, fields: Field[]): boolean {
  if (!isEmpty(valueOf(box))) return false;
  const { button } = forwardOf(form);
  if (!button || !isDisabled(button)) return false;
  const agents = fields.filter(({ owner }) => owner == "agent");
  const isFilled = (field: Field) => !isEmpty(valueOf(field));
  return asksForConsent(box) || agents.length == 0 || agents.some(isFilled);
}

const quoted = (label: string) => `"${cut(label.replace(/"/g, "'"), LONGEST_NAME)}"`;

function nameOf({ label, reason, name, kind }: Field): string {
  if (reason == "captcha") return "a captcha";
  const what = reason == "file" ? "the file " : kind == "boolean" ? "a tick for " : "";
  return what + quoted(label || name);
}

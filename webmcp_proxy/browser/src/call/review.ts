// Whether a filled form is ready to go, and who presses its button.

import { type Forward, isDisabled } from "../form/buttons";
import type { Faults } from "../form/check";
import { type Field, fieldsOf, offered } from "../form/fields";
import type { Form } from "../form/form";
import { isEmpty, valueOf } from "../form/values";
import { MESSAGES } from "../messages";
import { isShown } from "../page/visibility";
import { all, boxOf, matches } from "../platform/dom";
import { markedFields } from "./refusal";
import { refuseAny, Refused } from "./refused";

const CAPTCHA =
  "iframe:is([src*=captcha],[src*=turnstile]):not([src*=invisible]),[data-sitekey]:not(button,input,[data-size=invisible])";
const CAPTCHA_TOKEN = "[name*=captcha-response],[name*=turnstile-response]";

/** For fields that the agent may not know yet. */
export const askFor = (fields: Field[], reason: string): Faults =>
  new Map(fields.map(({ name, label }) => [name, `${reason} (${label || name})`]));

export function review(form: Form, forward: Forward): "agent" | "person" {
  const { rule } = form;
  const { button, candidates, isStep } = forward;
  const fields = fieldsOf(form);
  // Filling may have brought further fields about.
  const missing = offered(fields).filter(
    (field) => field.isRequired && field.kind != "list" && isEmpty(valueOf(field)),
  );
  refuseAny(askFor(missing, "required"));
  if (rule.submit && !button && !candidates[0]) throw new Refused(MESSAGES.noButton);
  // The page holds our own values against us, so waiting for the person would not help.
  if (button && isDisabled(button) && markedFields(offered(fields))[0]) return "agent";

  const isThePersons = rule.mode == "auto" && needsPerson(form, forward);
  if (!(rule.autosubmit || isStep) || forward.isUnsure || isThePersons) return "person";
  refuseAny(browsersComplaints(form, fields, button));
  return "agent";
}

/** Whether something is left to do that is not the agent's to do. */
export function needsPerson(form: Form, { button }: Forward): boolean {
  const open = fieldsOf(form).filter((field) => field.owner == "person" && isEmpty(valueOf(field)));
  // Some pages keep the button disabled until a box is ticked.
  const isBlocked = button && isDisabled(button) && open.some(({ kind }) => kind == "boolean");
  const showsCaptcha = all(CAPTCHA, form.root).some(
    (each) => isShown(each) && boxOf(each).height > 20,
  );
  return (
    !!isBlocked ||
    !!markedFields(open)[0] ||
    open.some(({ isRequired, controls }) => isRequired || controls[0].type == "password") ||
    (showsCaptcha && !form.all(CAPTCHA_TOKEN).some(({ value }) => value))
  );
}

function browsersComplaints(form: Form, fields: Field[], button?: HTMLElement): Faults {
  const isUnchecked = [form.element, button].some(
    (each) => each && matches(each, "[novalidate],[formnovalidate],[type=button]"),
  );
  const invalid = isUnchecked ? [] : form.all(":is(input,select,textarea):invalid");
  return new Map(
    invalid.map((control) => {
      const { name } = fields.find(({ controls }) => controls.includes(control)) ?? control;
      return [name, control.validationMessage];
    }),
  );
}

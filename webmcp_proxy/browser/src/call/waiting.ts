// Handing a filled form over to the person.

import { captionOfButton, forwardOf } from "../form/buttons";
import type { Form } from "../form/form";
import { leftToPerson } from "../form/left_to_person";
import { askThePerson } from "../messages";
import { cut } from "../page/text";
import { setAttribute } from "../platform/dom";
import { Scope } from "../platform/scope";
import { type Answer, answerOf, type Details } from "./answer";

const LONGEST_CAPTION = 40;

/** The message of `details`, if any, says why the form has not gone. */
export function waitingAnswer(form: Form, filled: string[], details: Details = {}): Answer {
  const { button } = forwardOf(form);
  const caption = button && cut(captionOfButton(button), LONGEST_CAPTION);
  const request = askThePerson(leftToPerson(form), caption);
  const message = [request, details.message].filter(Boolean).join(" ");
  return answerOf(form.rule.name, "waiting", { ...details, message, filled });
}

/** The marks are for a site's styles, and for whatever stands in for the person in a test. */
export function markWaiting(form: Form): Scope {
  const scope = new Scope();
  const { button } = forwardOf(form);
  for (const [element, mark] of [
    [form.root, "data-webmcp-waiting"],
    [button, "data-webmcp-submit"],
  ] as const) {
    if (!element) continue;
    setAttribute(element, mark, "");
    scope.atEnd(() => setAttribute(element, mark));
  }
  return scope;
}

/** Only a button that plainly sends the form gets the focus, since Enter would press it. */
export function bringIntoView(form: Form): void {
  const { button } = forwardOf(form);
  for (const element of [form.root, button]) {
    if (element) Element.prototype.scrollIntoView.call(element, { block: "nearest" });
  }
  button?.focus({ preventScroll: true });
}

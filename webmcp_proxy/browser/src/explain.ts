// What the script makes of a rule on this page, as plain data for `check`, `scan` and the
// inspector. It only gathers what other modules judge. authoring/browser/explanation.py says what
// each key means.

import { describe } from "./describe";
import { forwardOf, SUBMITS, whoPresses } from "./form/buttons";
import { type Field, fieldsOf } from "./form/fields";
import { candidatesFor, firstShown, rememberStamp, TOOL_MARK } from "./form/find";
import { Form } from "./form/form";
import { openerOf } from "./form/open";
import { asksForConsent } from "./form/owners";
import { isRead } from "./form/search";
import { isDisabled } from "./form/widgets";
import { captionOf } from "./page/text";
import { isShown } from "./page/visibility";
import { all, attribute, attributeNames, tagOf } from "./platform/dom";
import { bearsStampOf } from "./stamps";

// The authoring commands' own scripts use these in place of copies.
export { isShown, isUsable } from "./page/visibility";

export function explain(rule: Rule): object {
  for (const form of all("form")) if (bearsStampOf(form, rule)) rememberStamp(form, rule);
  const candidates = candidatesFor(rule);
  const root = rootAmong(candidates, rule);
  const form = root && new Form(root, rule);
  const hasOpener = !!openerOf(rule);
  const isOffered = rule.mode != "attributes" && (form || hasOpener);
  return {
    matches: candidates.length,
    hasOpener,
    tool: isOffered ? describe(rule, form) : undefined,
    ...(form && aboutForm(form)),
  };
}

/** A form that another tool stands behind is explained only if the rule matches no other. */
function rootAmong(candidates: HTMLElement[], { name }: Rule): HTMLElement | undefined {
  const free = candidates.filter((each) =>
    [name, ""].includes(attribute(each, TOOL_MARK) || attribute(each, "toolname")),
  );
  return firstShown(free) ?? firstShown(candidates);
}

function aboutForm(form: Form): object {
  const { root, rule, element } = form;
  const forward = forwardOf(form);
  const { button, candidates, isUnsure, isStep } = forward;
  return {
    root: aboutElement(root),
    formIndex: element ? all("form").indexOf(element) : undefined,
    isShown: isShown(root),
    reads: isRead(form),
    fields: fieldsOf(form).map((field) => aboutField(field, rule)),
    button: button && aboutButton(button, form),
    candidates: candidates.map((each) => aboutButton(each, form)),
    isUnsure,
    isStep,
    pressedBy: whoPresses(rule, forward),
  };
}

function aboutField(field: Field, rule: Rule): object {
  const { name, label, kind, owner, reason, isRequired, isSeen, controls, param } = field;
  return {
    name,
    label,
    kind,
    owner,
    reason,
    isRequired,
    isSeen,
    asksForConsent: asksForConsent(field),
    control: aboutElement(controls[0]),
    param: param && rule.params.indexOf(param),
  };
}

const aboutButton = (button: HTMLElement, form: Form) => ({
  ...aboutElement(button),
  text: captionOf(button) || attribute(button, "value") || attribute(button, "aria-label"),
  isDisabled: isDisabled(button),
  isFirstSubmit: button == form.all<HTMLElement>(SUBMITS).find((each) => !isDisabled(each)),
});

const aboutElement = (element: Element) => ({
  tag: tagOf(element),
  attributes: Object.fromEntries(
    attributeNames(element).map((name) => [name, attribute(element, name)]),
  ),
});

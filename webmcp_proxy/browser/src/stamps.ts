// The four attributes: putting them on forms that a script builds, by the rules of
// page/stamping.py, and emptying the name where our own tool stands in.

import { candidatesFor } from "./form/find";
import { type Control, CONTROLS, Form, isChoice } from "./form/form";
import { all, ancestry, attribute, attributeNames, contains, groupBy } from "./platform/dom";
import { matches, setAttribute, tagOf } from "./platform/dom";
import { settings } from "./settings";

const nameOf = (form: Element) =>
  matches(form, "[toolname]") ? attribute(form, "toolname") : undefined;

/** We write the name and then the description. Any other form with a name is the publisher's. */
export function bearsStampOf(form: Element, rule: Rule): boolean {
  const names = attributeNames(form);
  return (
    nameOf(form) == rule.name &&
    attribute(form, "tooldescription") == rule.description &&
    names.indexOf("toolname") < names.indexOf("tooldescription")
  );
}

/** A form whose name is empty makes no tool. */
export const NAMED_FORM = 'form[toolname]:not([toolname=""])';

/** Frees the name for our own tool. Chromium files an issue if an attribute is taken off instead. */
export const emptyName = (form: Element): void => setAttribute(form, "toolname", "");

function unstamp(form: Element): void {
  for (const name of ["toolname", "tooldescription", "toolautosubmit"]) setAttribute(form, name);
}

/** Stamps the forms of a rule in mode `attributes`, and adds them to `taken`. */
export function stampForms(rule: Rule, isActive: boolean, taken: Set<Element>): void {
  const forms = isActive
    ? candidatesFor(rule).filter(
        (each) => tagOf(each) == "form" && !taken.has(each) && matches(each, rule.selector),
      )
    : [];
  const bearers = all("form").filter((form) => nameOf(form) == rule.name);
  const first = bearers.length ? undefined : forms.find((form) => nameOf(form) === undefined);
  const looksAtStamps = isActive && /\[\s*tool/i.test(rule.selector);
  for (const form of bearers) {
    // The page has moved on, or reused the element, and our stamp has stayed behind.
    if (!forms.includes(form) && !looksAtStamps && bearsStampOf(form, rule)) unstamp(form);
  }
  for (const form of forms) {
    const name = nameOf(form);
    const isNamedByHand = name !== undefined && !settings.ruleNames.includes(name);
    if (form == first || name == rule.name || isNamedByHand) {
      taken.add(form);
      stamp(new Form(form, rule));
    }
  }
}

function add(element: Element, name: string, value?: string): void {
  if (value !== undefined && !matches(element, `[${name}]`)) setAttribute(element, name, value);
}

function stamp(form: Form): void {
  const { root, rule } = form;
  add(root, "toolname", rule.name);
  add(root, "tooldescription", rule.description);
  if (rule.autosubmit && nameOf(root) == rule.name) add(root, "toolautosubmit", "");

  const params = new Map<Control, Param>();
  for (const param of rule.params) {
    for (const control of form.all(param.css)) {
      if (!params.has(control) && matches(control, CONTROLS + ",fieldset"))
        params.set(control, param);
    }
  }
  for (const [control, { description, allowHidden }] of params) {
    if (control.type != "hidden" || allowHidden) add(control, "toolparamdescription", description);
  }
  const everyGroup = all("form").flatMap((each) => groupsOf(new Form(each, rule)));
  for (const { members, fieldset } of groupsOf(form)) {
    const param = rule.params.find((each) => members.some((member) => params.get(member) == each));
    const isShared = everyGroup.filter((group) => group.fieldset == fieldset).length > 1;
    if (fieldset && !isShared) add(fieldset, "toolparamdescription", param?.description);
  }
}

/** Each radio or checkbox group, with the fieldset from which Chromium reads its description. */
function groupsOf(form: Form): { members: Control[]; fieldset?: Element }[] {
  const byName = groupBy(form.all("input[name]:enabled").filter(isChoice), ({ name }) =>
    name.trim(),
  );
  return [...byName.values()]
    .filter((members) => members.length > 1)
    .map((members) => {
      const holder = ancestry(members[0]!).find(
        (each) =>
          each == form.root ||
          (tagOf(each) == "fieldset" && members.every((member) => contains(each, member))),
      );
      return { members, fieldset: holder == form.root ? undefined : holder };
    });
}

// The elements that a rule's selector gives.

import { isShown } from "../page/visibility";
import { all, attribute, isConnected, tagOf } from "../platform/dom";
import { safely } from "../platform/scope";
import { Form } from "./form";

/** Says which tool an element stands behind. */
export const TOOL_MARK = "data-webmcp-tool";

/** Forms that the server matched and the selector does not, as when a script has changed them. */
const knownByStamp = new Map<HTMLElement, Rule>();

const selected = (rule: Rule) => safely(() => all(rule.selector)) ?? [];

export function rememberStamp(form: HTMLElement, rule: Rule): void {
  if (!candidatesFor(rule).includes(form)) knownByStamp.set(form, rule);
}

/** A container with one form inside stands for that form. */
export function candidatesFor(rule: Rule): HTMLElement[] {
  for (const form of knownByStamp.keys()) if (!isConnected(form)) knownByStamp.delete(form);
  const stamped = [...knownByStamp].flatMap(([form, its]) => (its == rule ? [form] : []));
  return [...selected(rule), ...stamped].map((element) => {
    const [inside, another] = tagOf(element) == "form" ? [] : all("form", element);
    return inside && !another ? inside : element;
  });
}

/** Pages often have a form twice, for wide and for narrow screens. */
export const firstShown = (elements: HTMLElement[]): HTMLElement | undefined =>
  elements.find(isShown) ?? elements[0];

/** Looked up anew each time, since the page may rebuild the form at any moment. */
export function findForm(rule: Rule): Form | undefined {
  const candidates = candidatesFor(rule);
  const root =
    candidates.find((each) => attribute(each, TOOL_MARK) == rule.name) ??
    firstShown(
      candidates.filter((each) => !attribute(each, TOOL_MARK) && !attribute(each, "toolname")),
    );
  return root && new Form(root, rule);
}

/** The button that the rule names to open its form, if that is shown. */
export const openerOf = ({ open }: Rule): HTMLElement | undefined =>
  open ? all(open).find(isShown) : undefined;

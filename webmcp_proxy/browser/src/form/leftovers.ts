// What earlier calls have left in a form. What one call filled is no part of the next.

import { fieldsOf } from "./fields";
import { findForm } from "./find";
import type { Field, Value } from "./model";
import { isEmpty, valueOf } from "./values";

/** What a call put into a field, and what the field held before. */
export interface Change {
  before: Value;
  after: Value;
}

const changesByTool = new Map<string, Map<string, Change>>();

/** The changes of a tool's calls, by the name of the field. */
export function changesOf({ name }: Rule): Map<string, Change> {
  if (!changesByTool.has(name)) changesByTool.set(name, new Map());
  return changesByTool.get(name)!;
}

/** Undefined if no call filled the field, or if the person has changed it since. */
export function leftoverIn(field: Field, rule: Rule): Change | undefined {
  const change = changesOf(rule).get(field.name);
  return change && String(change.after) == String(valueOf(field)) ? change : undefined;
}

/** The fields that were empty until a call filled them, with their empty value. */
export const emptyBefore = (rule: Rule): [string, Value][] =>
  [...changesOf(rule)].flatMap(([field, { before }]) => (isEmpty(before) ? [[field, before]] : []));

/** A site that refuses a form shows it again with our values, which the next call must not keep. */
export function rememberLeftovers(rule: Rule, emptyValues: [string, Value][]): void {
  const form = findForm(rule);
  const fields = form ? fieldsOf(form) : [];
  const changes = changesOf(rule);
  changes.clear();
  for (const [name, before] of emptyValues) {
    const field = fields.find((each) => each.name == name);
    if (field) changes.set(name, { before, after: valueOf(field) });
  }
}

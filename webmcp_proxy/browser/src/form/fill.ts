// Filling a form so that it holds what the agent gave, or else leaving it as it was.

import { settle, watchActivity } from "../page/activity";
import { cut } from "../page/text";
import { isConnected } from "../platform/dom";
import { nextTask, Scope } from "../platform/scope";
import { coerced, faultOf, type Faults } from "./check";
import { type Field, fieldsOf, offered } from "./fields";
import { findForm } from "./find";
import type { Form } from "./form";
import { heldBack, holdBack } from "./hold_back";
import { type Hands, type Outcome, outline, put } from "./put";
import { holds, isEmpty, type Value, valueOf } from "./values";

const NO_SUCH_PARAMETER = "no such parameter";

/** What a call put into a field, and what the field held before. */
interface Change {
  before: Value;
  after: Value;
}

/** By tool, then by field. What one call filled is no part of the next. */
const leftovers = new Map<string, Map<string, Change>>();

const isAChoice = ({ kind }: Field) => /choice|list|boolean/.test(kind);

function fieldsNow(rule: Rule): Field[] {
  const form = findForm(rule);
  return form ? fieldsOf(form) : [];
}

const named = (fields: Field[], name: string) => fields.find((each) => each.name == name);

function valueFor(field: Field, { mode }: Rule, input: Input): Value {
  const value = input[field.name];
  return (mode == "auto" ? coerced(field, value) : value) as Value;
}

function faultIn(field: Field | undefined, rule: Rule, input: Input): string | undefined {
  if (field?.owner == "agent") return faultOf(field, valueFor(field, rule, input));
  return field?.owner ? "only the person can fill this" : NO_SUCH_PARAMETER;
}

/** Unless the person has changed the field since. */
function leftoverIn(field: Field, rule: Rule): Change | undefined {
  const change = leftovers.get(rule.name)?.get(field.name);
  return change && String(change.after) == String(valueOf(field)) ? change : undefined;
}

/** The fields that were empty until a call filled them, with their empty value. */
export const emptyBefore = ({ name }: Rule): [string, Value][] =>
  [...(leftovers.get(name) ?? [])].flatMap(([field, { before }]) =>
    isEmpty(before) ? [[field, before]] : [],
  );

/** A site that refuses a form shows it again with our values, which the next call must not keep. */
export function rememberLeftovers(rule: Rule, emptyValues: [string, Value][]): void {
  const fields = fieldsNow(rule);
  const changes = new Map<string, Change>();
  for (const [name, before] of emptyValues) {
    const field = named(fields, name);
    if (field) changes.set(name, { before, after: valueOf(field) });
  }
  leftovers.set(rule.name, changes);
}

/** What can be refused before anything is touched. */
export function faultsAtFirstSight(rule: Rule, input: Input): Faults {
  const fields = fieldsNow(rule);
  const given = offered(fields).filter(({ name }) => Object.hasOwn(input, name));
  const faults: Faults = new Map();
  for (const name of Object.keys(input)) {
    const field = named(fields, name);
    const others = given.filter((each) => each != field);
    // One field may fill another's list, or bring another field about.
    const mayDepend =
      field?.owner == "agent"
        ? field.controls[0].options && others[0]
        : !field?.owner && others.some(isAChoice);
    const fault = mayDepend ? undefined : faultIn(field, rule, input);
    if (fault) faults.set(name, fault);
  }
  for (const field of offered(fields)) {
    const mayDepend = field.controls[0].options && given.some(isAChoice);
    const isUnfilled =
      field.param?.required || isEmpty(leftoverIn(field, rule)?.before ?? valueOf(field));
    if (field.isRequired && !given.includes(field) && isUnfilled && !mayDepend) {
      faults.set(field.name, "required");
    }
  }
  return faults;
}

function takeHold(
  scope: Scope,
  form: Form | undefined,
  isSearching: boolean,
  meanwhile: unknown,
): Hands {
  const activity = watchActivity(scope, (action) => heldBack(action, form));
  holdBack(scope, form);
  // Once the person acts we wait for nothing, and so are done before their click lands.
  const personActs = new Promise<void>((acted) => {
    for (const type of ["pointerdown", "keydown"]) {
      scope.listen(window, type, (event) => event.isTrusted && acted());
    }
  });
  return {
    act: activity.cause,
    pause: () => Promise.race([nextTask(), personActs]),
    settle: () => Promise.race([Promise.all([settle(activity), meanwhile]), personActs]),
    isSearching,
  };
}

/** `meanwhile` is other work of ours, to be done before the page is let go. */
export async function fill(
  rule: Rule,
  input: Input,
  isSearching: boolean,
  meanwhile: unknown,
): Promise<Faults> {
  const scope = new Scope();
  const hands = takeHold(scope, findForm(rule), isSearching, meanwhile);
  const changes = leftovers.get(rule.name) ?? new Map<string, Change>();
  leftovers.set(rule.name, changes);
  const filled = new Map<string, Outcome & { value: Value; before: Value }>();
  const offeredNow = () => offered(fieldsNow(rule));

  async function removeLeftovers(): Promise<void> {
    for (const field of offeredNow().reverse()) {
      const change = leftoverIn(field, rule);
      // An earlier choice may narrow the other lists, so it goes even if a new one follows.
      const isInTheWay =
        !Object.hasOwn(input, field.name) ||
        (field.controls[0].options && !holds(field, valueFor(field, rule, input)));
      if (change && isInTheWay && String(change.before) != String(change.after)) {
        await put(field, change.before, hands);
      }
      if (!change || isInTheWay) changes.delete(field.name);
    }
  }

  /** In the page's order, as far as each value can be taken yet. */
  async function fillIn(names: string[]): Promise<Faults> {
    const pending = new Set(names);
    const nextIn = (fields: Field[]) =>
      fields.find((each) => pending.has(each.name) && !faultIn(each, rule, input));
    let fields = fieldsNow(rule);
    while (pending.size) {
      let field = nextIn(fields);
      if (!field || !isConnected(field.controls[0])) {
        await hands.settle();
        field = nextIn((fields = fieldsNow(rule)));
        if (!field) break;
      }
      pending.delete(field.name);
      const value = valueFor(field, rule, input);
      const before = filled.get(field.name)?.before ?? valueOf(field);
      filled.set(field.name, { value, before, ...(await put(field, value, hands)) });
      await hands.pause();
      if (isAChoice(field) && pending.size) fields = fieldsNow(rule);
    }
    await hands.settle();
    const faultOf = (name: string) => faultIn(named(fields, name), rule, input);
    return new Map([...pending].map((name) => [name, faultOf(name) ?? NO_SUCH_PARAMETER]));
  }

  function lostValues(): Faults {
    const fields = offeredNow();
    const faults: Faults = new Map();
    for (const [name, { value, picked, reason }] of filled) {
      const field = named(fields, name);
      if (field && holds(field, value, picked)) continue;
      const held = field && !isAChoice(field) && String(valueOf(field));
      const change = held
        ? `the page made it "${cut(held, 80)}"`
        : "the page did not keep this value";
      faults.set(name, reason ?? change);
    }
    return faults;
  }

  async function undo(): Promise<void> {
    for (const [name, { before }] of [...filled].reverse()) {
      const field = named(offeredNow(), name);
      if (field && (field.kind != "list" || before)) await put(field, before, hands);
    }
  }

  function keep(): void {
    for (const field of offeredNow().filter(({ name }) => filled.has(name))) {
      const { before } = changes.get(field.name) ?? filled.get(field.name)!;
      changes.set(field.name, { before, after: valueOf(field) });
      outline(field);
    }
  }

  try {
    await removeLeftovers();
    let faults = await fillIn(Object.keys(input));
    // A list that was rebuilt late has lost its choice.
    const lost = lostValues();
    const isLostList = ({ name, controls }: Field) => lost.has(name) && controls[0].options;
    if (!faults.size && offeredNow().some(isLostList)) faults = await fillIn([...lost.keys()]);
    if (!faults.size) faults = lostValues();
    if (faults.size) await undo();
    else keep();
    return faults;
  } finally {
    scope.end();
  }
}

// The form and its page as they were at one moment, in hashes, and how they differ now.

import { formsThatConfirm, forwardOf, saysSend, SUBMITS, whatButtonSays } from "../form/buttons";
import { fieldsOf, offered } from "../form/fields";
import type { Field } from "../form/model";
import { findForm } from "../form/find";
import { CONTROLS, type Control, Form } from "../form/form";
import { changesOf } from "../form/leftovers";
import { isEmpty, valueOf } from "../form/values";
import { withoutFragment } from "../page/address";
import { ownMark } from "../page/notices";
import { linesOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all, matches } from "../platform/dom";
import { hashOf } from "../platform/storage";
import type { FormState, Recording, Verdict } from "../verdict/recording";
import { verdictOfAddress } from "../verdict/wording";
import { shownLineHashes } from "./page_words";
import { type Phrase, phraseOf, showsAny } from "./phrases";

export interface FormSnapshot {
  identity: string;
  /** The hash of the value of each field that the call filled. */
  values: Record<string, number>;
  /** The filled fields that are typed into. An emptied form shows in those. */
  typed: string[];
  /** The beginnings of what was typed, by which a page that shows the input is known. */
  phrases: Phrase[];
}

export interface Snapshot {
  form: FormSnapshot;
  buttonSays: Recording["buttonSays"];
  seenFields: string[];
  invalidFields: string[];
  /** The hash of each line of the page. */
  lines: number[];
  /** The names of all the controls that the page showed. */
  controlNames: string[];
  hadPassword: boolean;
  address: number;
  path: number;
  addressSaid?: Verdict;
}

export const addressHash = (): number => hashOf(withoutFragment(location.href));
export const pathHash = (): number => hashOf(location.pathname);
export const showsPassword = (): boolean => all("input[type=password]").some(isShown);

// Line breaks and spaces change on the way to a server and back.
const valueHash = (value: unknown) => hashOf(String(value).replace(/\s+/g, " ").trim());
const isTypedInto = ({ kind }: Field) => /^(text|editor)/.test(kind);
const isLongText = ({ kind, controls }: Field) =>
  kind == "editor" || controls[0].type == "textarea";

/** A class may be left over from an earlier check, beside the marks of a valid field. */
const saysInvalid = (control: Element) =>
  matches(control, "[aria-invalid=true]") ||
  (ownMark(control) == "error" && !matches(control, "[aria-invalid=false].valid"));

export const markedInvalid = (fields: Field[]): Field[] =>
  fields.filter(
    ({ isSeen, controls, widget }) =>
      isSeen && [...controls, widget].some((each) => each && saysInvalid(each)),
  );

/** The fields of these names. On a step that the person went on to, those that they filled. */
export function filledAmong(fields: Field[], names: string[]): Field[] {
  const named = fields.filter(({ name }) => names.includes(name));
  if (named.length || !names.length) return named;
  return offered(fields).filter((field) => !isEmpty(valueOf(field)));
}

export function snapshotOfForm(form: Form, filled: Field[]): FormSnapshot {
  return {
    identity: form.identity,
    values: Object.fromEntries(filled.map((field) => [field.name, valueHash(valueOf(field))])),
    typed: filled.filter((each) => isTypedInto(each) && !isEmpty(valueOf(each))).map(nameOf),
    phrases: filled.filter(isTypedInto).flatMap((field) => phraseOf(String(valueOf(field))) ?? []),
  };
}

const nameOf = ({ name }: Field) => name;

export function takeSnapshot(form: Form, filledNames: string[]): Snapshot {
  const fields = fieldsOf(form);
  const filled = filledAmong(fields, filledNames);
  return {
    form: snapshotOfForm(form, filled),
    buttonSays: whatButtonSays(form),
    seenFields: fields.filter(({ isSeen }) => isSeen).map(nameOf),
    invalidFields: markedInvalid(fields).map(nameOf),
    lines: shownLineHashes(form.root),
    controlNames: all<Control>(CONTROLS)
      .filter(isShown)
      .map((control) => control.name || control.id),
    hadPassword: showsPassword(),
    address: addressHash(),
    path: pathHash(),
    addressSaid: verdictOfAddress(location.href),
  };
}

export const valuesBeforeCall = (rule: Rule): Record<string, number> =>
  Object.fromEntries([...changesOf(rule)].map(([name, { before }]) => [name, valueHash(before)]));

/** The parameters whose values the person has altered between two snapshots. */
export const changedBetween = (filled: FormSnapshot, sent: FormSnapshot): string[] =>
  Object.entries(filled.values)
    .filter(([name, hash]) => Object.hasOwn(sent.values, name) && sent.values[name] != hash)
    .map(([name]) => name);

export interface FormNow {
  form: Form;
  fields: Field[];
  /** True for a form that only carries the input on, as on a page that asks to confirm it. */
  isCarrier?: boolean;
}

/** Finds the form again. A broad selector may match quite another form on the next page. */
export function findAgain(rule: Rule, earlier: FormSnapshot): FormNow | undefined {
  const form = findForm(rule);
  const fields = form ? fieldsOf(form) : [];
  const isSame =
    form?.identity == earlier.identity || fields.some(({ name }) => name in earlier.values);
  if (form && isSame) return { form, fields };
  // A refusal may show the input again at another address, in a form that no rule takes.
  const other = all("form").find((each) => showsAgain(each, earlier));
  const copy = other && new Form(other, rule);
  if (copy) return { form: copy, fields: fieldsOf(copy) };
  const carrier =
    all("form").find((each) => carries(each, earlier)) ??
    formsThatConfirm().find((each) => previews(each, earlier));
  return carrier && { form: new Form(carrier, rule), fields: [], isCarrier: true };
}

/** One value is not enough: a page of thanks may keep an address for a form of its own. */
function carries(form: HTMLElement, { typed, values }: FormSnapshot): boolean {
  const hidden = all<Control>("input[type=hidden]", form).map(({ value }) => valueHash(value));
  return typed.length > 1 && typed.every((name) => hidden.includes(values[name]!));
}

/** One short value is not enough: a page of thanks may offer a newsletter for the same address. */
function showsAgain(form: HTMLElement, { typed, values }: FormSnapshot): boolean {
  const holding = all<Control>(`:is(${CONTROLS}):not([type=hidden])`, form).filter(({ value }) =>
    typed.some((name) => values[name] == valueHash(value)),
  );
  const isTelling = holding.length > 1 || holding[0]?.type == "textarea";
  return isTelling && holding.length >= typed.length;
}

const previews = (form: HTMLElement, { phrases }: FormSnapshot): boolean =>
  linesOf(form).some(({ text }) => showsAny(text, phrases));

/** A site may fill in the visitor's name again, but not their message. */
export function isEmptied(fields: Field[], { typed }: FormSnapshot): boolean {
  const present = fields.filter(({ name }) => typed.includes(name));
  const empty = present.filter((field) => isEmpty(valueOf(field)));
  return empty.length > 0 && (empty.length == present.length || empty.some(isLongText));
}

/** Some forms keep what was sent in view, and disable its fields for good. */
function isLocked(fields: Field[], { values }: FormSnapshot): boolean {
  const filled = fields.filter(({ name }) => name in values);
  return filled.length > 0 && filled.every(({ reason }) => reason == "disabled");
}

/** True if the page has the form with the call's input, or with what the person made of it. */
export function holdsInput(
  rule: Rule,
  filled: FormSnapshot,
  valuesBefore: Record<string, number>,
): boolean {
  const found = findAgain(rule, filled);
  if (!found || isEmptied(found.fields, filled)) return false;
  // A reload brings back what a form for editing held before.
  const holdsOne = (field: Field) =>
    field.name in filled.values &&
    !isEmpty(valueOf(field)) &&
    valueHash(valueOf(field)) != valuesBefore[field.name];
  const isUntouched = (field: Field) => filled.values[field.name] == valueHash(valueOf(field));
  return (
    !!found.isCarrier ||
    !Object.keys(filled.values).length ||
    found.fields.some((field) => holdsOne(field) || isUntouched(field))
  );
}

/** `earlierSteps` are the names of the parameters that earlier calls gave to this form. */
export function stateOf(
  found: FormNow | undefined,
  before: Snapshot,
  earlierSteps: string[],
): FormState {
  if (!found) return "gone";
  const { form, fields } = found;
  if (found.isCarrier) return form.all<HTMLElement>(SUBMITS).some(isShown) ? "to confirm" : "gone";
  if (!isShown(form.root)) return "hidden";

  const seen = fields.filter(({ isSeen }) => isSeen);
  const gained = seen.filter(({ name }) => !before.seenFields.includes(name));
  const keepsItsStep = gained.length < seen.length;
  const wasEmptied = isEmptied(fields, before.form) || isLocked(fields, before.form);
  const isThePersons = ({ owner, controls }: Field) =>
    owner == "person" && !/password|file/.test(controls[0].type);
  if (gained.length && gained.every(isThePersons) && !wasEmptied) return "asks the person";
  if (keepsItsStep || !before.seenFields.length) return wasEmptied ? "emptied" : "filled";
  if (!seen.length) {
    // A last step may only ask to confirm.
    const { button } = forwardOf(form);
    return button && isShown(button) && saysSend(button) ? "next step" : "gone";
  }
  const known = seen.filter(
    ({ name }) => name in before.form.values || earlierSteps.includes(name),
  );
  if (!known.length) return "next step";
  return known.some((field) => !isEmpty(valueOf(field))) ? "filled step" : "emptied";
}

// Filling a form so that it holds what the agent gave, or else leaving it as it was.

import { cut } from "../page/text";
import { isConnected } from "../platform/dom";
import { Scope } from "../platform/scope";
import { coerced, faultOf } from "./check";
import { drivePage, type Outcome, type PageDriver } from "./driver";
import { fieldsOf, offered } from "./fields";
import { findForm } from "./find";
import { changesOf, leftoverIn } from "./leftovers";
import type { Faults, Field, Value } from "./model";
import { outline } from "./outline";
import { giveUpOn } from "./owners";
import { put } from "./put";
import { hasEmptySlots } from "./same_text";
import { holds, isEmpty, maskOf, valueOf } from "./values";

export { emptyBefore, rememberLeftovers } from "./leftovers";

const NO_SUCH_PARAMETER = "no such parameter";
const UNFILLABLE = "could not be filled; leave it out, and the person will fill it in";
const INTERRUPTED = "not filled in time; call again with the same input";

/** A choice may bring other fields about, or change their lists. */
const isAChoice = ({ kind }: Field) => /choice|list|boolean/.test(kind);

function fieldsNow(rule: Rule): Field[] {
  const form = findForm(rule);
  return form ? fieldsOf(form) : [];
}

const byName = (fields: Field[]) => new Map(fields.map((field) => [field.name, field]));

/** The input under the parameters' names, where the caller has used the names in the markup. */
export function withParameterNames(fields: Field[], input: Input): Input {
  const names = new Set(fields.map(({ name }) => name));
  const nameFor = (key: string) => {
    const field = names.has(key)
      ? undefined
      : fields.find(({ ownName, param }) => (param?.as ?? ownName) == key);
    return field && !Object.hasOwn(input, field.name) ? field.name : key;
  };
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [nameFor(key), value]));
}

function valueFor(field: Field, { mode }: Rule, input: Input): Value {
  const value = input[field.name];
  return (mode == "auto" ? coerced(field, value) : value) as Value;
}

function faultIn(field: Field | undefined, rule: Rule, input: Input): string | undefined {
  if (field?.owner == "agent") return faultOf(field, valueFor(field, rule, input));
  return field?.owner ? "only the person can fill this" : NO_SUCH_PARAMETER;
}

/** What can be refused before anything is touched. */
export function faultsAtFirstSight(rule: Rule, given: Input): Faults {
  const fields = fieldsNow(rule);
  const input = withParameterNames(fields, given);
  const named = byName(fields);
  const inInput = new Set(offered(fields).filter(({ name }) => Object.hasOwn(input, name)));
  const choices = [...inInput].filter(isAChoice);
  const faults: Faults = new Map();
  for (const name of Object.keys(input)) {
    const field = named.get(name);
    // One field may fill another's list, or bring another field about.
    const mayDepend =
      field?.owner == "agent"
        ? field.controls[0].options && inInput.size > 1
        : !field?.owner && choices.length > 0;
    const fault = mayDepend ? undefined : faultIn(field, rule, input);
    if (fault) faults.set(name, fault);
  }
  for (const field of offered(fields)) {
    if (!field.isRequired || inInput.has(field)) continue;
    const mayDepend = field.controls[0].options && choices.length > 0;
    const isUnfilled =
      field.param?.required || isEmpty(leftoverIn(field, rule)?.before ?? valueOf(field));
    if (isUnfilled && !mayDepend) faults.set(field.name, "required");
  }
  return faults;
}

/** `meanwhile` is other work of ours, to be done before the page is let go. */
export async function fill(
  rule: Rule,
  input: Input,
  isSearching: boolean,
  meanwhile: unknown,
): Promise<Faults> {
  const scope = new Scope();
  try {
    const driver = drivePage(scope, findForm(rule), isSearching, meanwhile);
    return await new Filling(rule, input, driver).run();
  } finally {
    scope.end();
  }
}

interface Entry extends Outcome {
  value: Value;
  before: Value;
  filledControl: Element;
  /** We had to stop while we worked on it, so its fault says nothing. */
  isCutShort: boolean;
}

/** The fields at which a call has had to stop. */
const stoppedAt = new WeakSet<Element>();

class Filling {
  /** The fields that this call has touched, by name. */
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly rule: Rule,
    private input: Input,
    private readonly driver: PageDriver,
  ) {}

  async run(): Promise<Faults> {
    let faults = await this.removeLeftovers();
    if (faults.size == 0) faults = await this.fillIn(() => true);
    if (faults.size == 0) {
      const lost = new Set(
        this.lostFields()
          .filter((field) => this.deservesAnotherTry(field))
          .map(({ name }) => name),
      );
      if (lost.size > 0) faults = await this.fillIn((name) => lost.has(name));
    }
    if (!this.driver.mayGoOn()) return this.stopEarly(faults);
    // What the page refused may be why a later field never came about.
    const unkept = this.readBack();
    if (unkept.size > 0)
      faults = new Map([
        ...unkept,
        ...[...faults].filter(([, fault]) => fault != NO_SUCH_PARAMETER),
      ]);
    if (faults.size > 0) await this.undo();
    this.remember(faults.size == 0);
    return faults;
  }

  /** A field that was rebuilt late has lost its value, and an editor drops its text as it starts. */
  private deservesAnotherTry({ name, kind, controls: [control] }: Field): boolean {
    const { fault, filledControl } = this.entries.get(name)!;
    if (kind == "editor" || control != filledControl) return true;
    return (!!control.options || kind == "list") && !fault;
  }

  /** Out of time, or with the person at work, all stays as it is, and the next call goes on from there. */
  private stopEarly(unfilled: Faults): Faults {
    const faults: Faults = new Map([...unfilled.keys()].map((name) => [name, INTERRUPTED]));
    for (const [name, fault] of this.readBack())
      faults.set(name, this.entries.get(name)!.isCutShort ? INTERRUPTED : fault);
    this.remember(true);
    return faults;
  }

  /** Reads the form anew. A field that has just appeared may be known to the caller by its own name. */
  private fields(): Field[] {
    const fields = fieldsNow(this.rule);
    this.input = withParameterNames(fields, this.input);
    return fields;
  }

  private async removeLeftovers(): Promise<Faults> {
    const { rule, driver } = this;
    const changes = changesOf(rule);
    const faults: Faults = new Map();
    if (changes.size == 0) return faults;
    for (const field of offered(this.fields()).reverse()) {
      const change = leftoverIn(field, rule);
      const isGiven = Object.hasOwn(this.input, field.name);
      // An earlier choice may narrow the other lists, so it goes even if a new one follows.
      const isPlainSelect = field.controls[0].options && !field.widget;
      const isInTheWay =
        !isGiven || (isPlainSelect && !holds(field, valueFor(field, rule, this.input)));
      if (change && isInTheWay && String(change.before) != String(change.after)) {
        await put(field, change.before, driver);
        if (!isGiven && (await this.stillHolds(field, change.after))) {
          faults.set(
            field.name,
            `still holds "${cut(String(change.after), 80)}" from the last call, and cannot be emptied; give it again`,
          );
          continue;
        }
      }
      if (!change || isInTheWay) changes.delete(field.name);
    }
    return faults;
  }

  private async stillHolds(field: Field, value: Value): Promise<boolean> {
    const isGone = () => !isConnected(field.controls[0]) || String(valueOf(field)) != String(value);
    return !(await this.driver.waitFor(isGone, 200));
  }

  /** Fills in the page's order, as far as each value can be taken yet. */
  private async fillIn(isWanted: (name: string) => boolean): Promise<Faults> {
    const { rule, driver } = this;
    const done = new Set<string>();
    const isPending = (name: string) =>
      Object.hasOwn(this.input, name) && isWanted(name) && !done.has(name);
    const nextIn = (fields: Field[]) =>
      fields.find((each) => isPending(each.name) && !faultIn(each, rule, this.input));
    const hasPending = () => Object.keys(this.input).some(isPending);
    let fields = this.fields();
    while (hasPending()) {
      let field = nextIn(fields);
      if (!field || !isConnected(field.controls[0])) {
        await driver.settle();
        fields = this.fields();
        field = nextIn(fields);
        if (!field) break;
      }
      // Working a widget takes waits, for which there is no time left.
      if ((field.widget || field.date) && !driver.mayGoOn()) break;
      done.add(field.name);
      const value = valueFor(field, rule, this.input);
      const before = this.entries.get(field.name)?.before ?? valueOf(field);
      const outcome = await this.putInTime(field, value);
      this.entries.set(field.name, { value, before, filledControl: field.controls[0], ...outcome });
      await driver.pause();
      if (isAChoice(field) && hasPending()) {
        if (driver.isLoading()) await driver.settle();
        fields = this.fields();
      }
    }
    await driver.settle();
    const named = byName(fields);
    const left = Object.keys(this.input).filter(isPending);
    return new Map(
      left.map((name) => [name, faultIn(named.get(name), rule, this.input) ?? NO_SUCH_PARAMETER]),
    );
  }

  /** A widget that uses up the time of two calls would have the agent call again for ever. */
  private async putInTime(
    field: Field,
    value: Value,
  ): Promise<Outcome & Pick<Entry, "isCutShort">> {
    const hadTime = this.driver.mayGoOn();
    const outcome = await put(field, value, this.driver);
    if (this.driver.mayGoOn()) return { ...outcome, isCutShort: false };
    const face = field.widget ?? field.controls[0];
    if (hadTime && stoppedAt.has(face))
      return { ...outcome, isUnfillable: true, isCutShort: false };
    if (hadTime) stoppedAt.add(face);
    return { ...outcome, isCutShort: true };
  }

  private isKept(field: Field): boolean {
    const { value, shows } = this.entries.get(field.name)!;
    return shows === undefined ? holds(field, value) : String(shows) == String(valueOf(field));
  }

  private touchedFields(): Field[] {
    return offered(this.fields()).filter(({ name }) => this.entries.has(name));
  }

  private lostFields(): Field[] {
    return this.touchedFields().filter((field) => !this.isKept(field));
  }

  /** Reads each field as the person sees it, and says why it does not hold the agent's value. */
  private readBack(): Faults {
    const named = byName(this.touchedFields());
    const faults: Faults = new Map();
    for (const [name, { value, fault, isUnfillable, isCutShort }] of this.entries) {
      const field = named.get(name);
      if (field && this.isKept(field)) continue;
      if (field && isUnfillable && !isCutShort) {
        giveUpOn(field);
        faults.set(name, UNFILLABLE);
      } else faults.set(name, fault ?? changeIn(field, value));
    }
    return faults;
  }

  private async undo(): Promise<void> {
    let named = byName(this.touchedFields());
    for (const [name, { before }] of [...this.entries].reverse()) {
      const field = named.get(name);
      if (!field || String(valueOf(field)) == String(before)) continue;
      await put(field, before, this.driver);
      await this.driver.pause();
      if (isAChoice(field)) named = byName(this.touchedFields());
    }
  }

  /** After a refusal, too, a field that could not be emptied again holds a leftover. */
  private remember(isFilled: boolean): void {
    const changes = changesOf(this.rule);
    for (const field of this.touchedFields()) {
      const { before } = changes.get(field.name) ?? this.entries.get(field.name)!;
      changes.set(field.name, { before, after: valueOf(field) });
      if (isFilled) outline(field);
    }
  }
}

/** What the page did to a value, with the format that it wants if we know it. */
function changeIn(field: Field | undefined, given: Value): string {
  const held = field && !isAChoice(field) ? cut(String(valueOf(field)), 80) : "";
  const mask = field && maskOf(field.controls[0]);
  const format = mask ? `; its format is ${mask}` : "";
  if (!held) return "the page did not keep this value" + format;
  const isTooShort = hasEmptySlots(String(given), held);
  return `the page made it "${held}"${isTooShort ? ", with places left empty" : ""}${format}`;
}

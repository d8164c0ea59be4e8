// Filling a form so that it holds what the agent gave, or else leaving it as it was.

import { Activity } from "../page/activity";
import { cut } from "../page/text";
import { isConnected } from "../platform/dom";
import { nextTask, Scope } from "../platform/scope";
import { coerced, faultOf, type Faults } from "./check";
import { type Field, fieldsOf, offered } from "./fields";
import { findForm } from "./find";
import { heldBack, holdBack } from "./hold_back";
import { type Hands, type Outcome, outline, put } from "./put";
import { holds, isEmpty, type Value, valueOf } from "./values";

const NO_SUCH_PARAMETER = "no such parameter";

/** What a call put into a field, and what the field held before. */
export interface Change {
  before: Value;
  after: Value;
}

/** By tool, then by field. What one call filled is no part of the next. */
export const leftovers = new Map<string, Map<string, Change>>();

const isAChoice = ({ kind }: Field) => /choice|list|boolean/.test(kind);

export class Filling {
  private scope = new Scope();
  private hands!: Hands;
  private changes: Map<string, Change>;
  private filled = new Map<string, Outcome & { value: Value; before: Value }>();

  constructor(
    private rule: Rule,
    private input: Input,
    private isSearching: boolean,
  ) {
    this.changes = leftovers.get(rule.name) ?? new Map();
    leftovers.set(rule.name, this.changes);
  }

  /** What can be refused before anything is touched. */
  faultsAtFirstSight(): Faults {
    const fields = this.fields();
    const given = offered(fields).filter(({ name }) => this.gives(name));
    const faults: Faults = new Map();
    for (const name of Object.keys(this.input)) {
      const field = fields.find((each) => each.name == name);
      const others = given.filter((each) => each != field);
      // One field may fill another's list, or bring another field about.
      const mayDepend =
        field?.owner == "agent"
          ? field.controls[0].options && others[0]
          : !field?.owner && others.some(isAChoice);
      const fault = mayDepend ? undefined : this.faultOf(field);
      if (fault) faults.set(name, fault);
    }
    for (const field of offered(fields)) {
      const mayDepend = field.controls[0].options && given.some(isAChoice);
      const isUnfilled =
        field.param?.required || isEmpty(this.leftoverIn(field)?.before ?? valueOf(field));
      if (field.isRequired && !this.gives(field.name) && isUnfilled && !mayDepend) {
        faults.set(field.name, "required");
      }
    }
    return faults;
  }

  async run(): Promise<Faults> {
    try {
      this.takeHold();
      await this.removeLeftovers();
      let faults = await this.fillIn(Object.keys(this.input));
      // A list that was rebuilt late has lost its choice.
      const lost = this.lostValues();
      if (
        !faults.size &&
        offered(this.fields()).some((each) => lost.has(each.name) && each.controls[0].options)
      ) {
        faults = await this.fillIn([...lost.keys()]);
      }
      if (!faults.size) faults = this.lostValues();
      if (faults.size) await this.undo();
      else this.keep();
      return faults;
    } finally {
      this.scope.end();
    }
  }

  private takeHold(): void {
    const { scope } = this;
    const form = findForm(this.rule);
    const activity = new Activity(scope, (action) => heldBack(action, form));
    holdBack(scope, form);
    // Once the person acts we wait for nothing, and so are done before their click lands.
    const personActs = new Promise<void>((acted) => {
      for (const type of ["pointerdown", "keydown"]) {
        scope.listen(window, type, (event) => event.isTrusted && acted());
      }
    });
    this.hands = {
      act: (gesture) => activity.cause(gesture),
      pause: () => Promise.race([nextTask(), personActs]),
      settle: () => Promise.race([activity.settle(), personActs]),
      isSearching: this.isSearching,
    };
  }

  private fields(): Field[] {
    const form = findForm(this.rule);
    return form ? fieldsOf(form) : [];
  }

  private gives(name: string): boolean {
    return Object.hasOwn(this.input, name);
  }

  private valueFor(field: Field): Value {
    const value = this.input[field.name];
    return (this.rule.mode == "auto" ? coerced(field, value) : value) as Value;
  }

  private faultOf(field?: Field): string | undefined {
    if (field?.owner == "agent") return faultOf(field, this.valueFor(field));
    return field?.owner ? "only the person can fill this" : NO_SUCH_PARAMETER;
  }

  /** Unless the person has changed the field since. */
  private leftoverIn(field: Field): Change | undefined {
    const change = this.changes.get(field.name);
    return change && String(change.after) == String(valueOf(field)) ? change : undefined;
  }

  private async removeLeftovers(): Promise<void> {
    for (const field of offered(this.fields()).reverse()) {
      const change = this.leftoverIn(field);
      // An earlier choice may narrow the other lists, so it goes even if a new one follows.
      const isInTheWay =
        !this.gives(field.name) ||
        (field.controls[0].options && !holds(field, this.valueFor(field)));
      if (change && isInTheWay && String(change.before) != String(change.after)) {
        await put(field, change.before, this.hands);
      }
      if (!change || isInTheWay) this.changes.delete(field.name);
    }
  }

  /** In the page's order, as far as each value can be taken yet. */
  private async fillIn(names: string[]): Promise<Faults> {
    const pending = new Set(names);
    const nextIn = (fields: Field[]) =>
      offered(fields).find((each) => pending.has(each.name) && !this.faultOf(each));
    let fields = this.fields();
    while (pending.size) {
      let field = nextIn(fields);
      if (!field || !isConnected(field.controls[0])) {
        await this.hands.settle();
        field = nextIn((fields = this.fields()));
        if (!field) break;
      }
      pending.delete(field.name);
      const value = this.valueFor(field);
      const before = this.filled.get(field.name)?.before ?? valueOf(field);
      this.filled.set(field.name, { value, before, ...(await put(field, value, this.hands)) });
      await this.hands.pause();
      if (isAChoice(field) && pending.size) fields = this.fields();
    }
    await this.hands.settle();
    const faultOf = (name: string) => this.faultOf(fields.find((each) => each.name == name));
    return new Map([...pending].map((name) => [name, faultOf(name) ?? NO_SUCH_PARAMETER]));
  }

  private lostValues(): Faults {
    const fields = offered(this.fields());
    const faults: Faults = new Map();
    for (const [name, { value, picked, reason }] of this.filled) {
      const field = fields.find((each) => each.name == name);
      if (field && holds(field, value, picked)) continue;
      const held = field && !isAChoice(field) && String(valueOf(field));
      const change = held
        ? `the page made it "${cut(held, 80)}"`
        : "the page did not keep this value";
      faults.set(name, reason ?? change);
    }
    return faults;
  }

  private async undo(): Promise<void> {
    for (const [name, { before }] of [...this.filled].reverse()) {
      const field = offered(this.fields()).find((each) => each.name == name);
      if (field && (field.kind != "list" || before)) await put(field, before, this.hands);
    }
  }

  private keep(): void {
    for (const field of offered(this.fields())) {
      const filled = this.filled.get(field.name);
      if (!filled) continue;
      const { before } = this.changes.get(field.name) ?? filled;
      this.changes.set(field.name, { before, after: valueOf(field) });
      outline(field);
    }
  }
}

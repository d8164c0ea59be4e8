// A form's fields: its parts gathered by question, and given a name, a kind and an owner.

import { cachedForNow, groupBy } from "../platform/collections";
import { all, ancestry, attribute, closest, contains, matches } from "../platform/dom";
import { dateFormatOf } from "./date_fields";
import { unfolderOf } from "./folded";
import { type Control, CONTROLS, type Form } from "./form";
import { attributeLabelOf, firstLabel, GROUP, headingOf, type Label } from "./labels";
import { explainsStarOtherwise, looseLabelOf, NO_LABEL, textBefore, tiedLabelOf } from "./labels";
import type { Field, Kind } from "./model";
import { distinctNames, nameFromLabel, safeName } from "./names";
import { ownershipOf } from "./owners";
import { type Part, partsOf } from "./parts";
import { isRead } from "./search";
import { frameOf, LIST, ownAttribute, takesTyping, TOGGLE, wrappersOf } from "./widgets";

export type { Field } from "./model";

const REQUIRED = "[required],[aria-required=true]";
const NOT_TYPED_INTO = ":disabled,[readonly],[tabindex='-1']";
const RADIO = "[type=radio],[role=radio]";
const CHECKBOX = "[type=checkbox],[role=checkbox]";

/** The parts of one field. */
type Parts = [Part, ...Part[]];

const namesGiven = new WeakMap<Rule, Map<string, string>>();
const lastLabels = new WeakMap<Element, string>();

export function fieldsOf(form: Form): Field[] {
  const { rule } = form;
  const reads = isRead(form);
  const excluded = new Set(rule.exclude.flatMap((css) => form.all<HTMLElement>(css)));
  const isExcluded = ({ face, twin }: Part) =>
    excluded.size > 0 && [...ancestry(face), twin!].some((each) => excluded.has(each));
  const parts = partsOf(form).filter((part) => !isExcluded(part));
  if (reads) treatAsSearch(parts);

  const groups = [...groupBy(parts, (part) => questionOf(part, form)).values()].map(partsInUse);
  const fields = groups.map((group) => fieldOf(group, form, reads));
  const listed = applyParams(fields, groups, form);
  giveNames(fields, listed, form);
  fields.forEach((field, at) => {
    const [{ face, isDrawn }] = groups[at]!;
    const isOneOfMany = field.kind == "boolean" && holdsOnlyBoxes(closest(face, GROUP));
    const isListed = listed.has(field);
    field.isRequired = field.param?.required ?? field.isRequired;
    Object.assign(field, ownershipOf(field, { rule, reads, isListed, isDrawn, isOneOfMany }));
  });
  return fields;
}

export const offered = (fields: Field[]): Field[] => fields.filter(({ owner }) => owner == "agent");

/** A search's box may unfold only when it is pointed at, and its list is one of suggestions. */
function treatAsSearch(parts: Part[]): void {
  const boxes = parts.filter(
    ({ face, twin }) => !twin && matches(face, "input") && /^(text|search)$/.test(face.type),
  );
  const seen = boxes.filter(({ isSeen }) => isSeen);
  const box = seen[0] ?? boxes[0];
  if (!box) return;
  box.isSeen = true;
  if (box.role == "list" && seen.length < 2 && takesTyping(box.face)) box.role = "text";
}

const nameInMarkup = ({ face, twin }: Part) =>
  (twin && attribute(twin, "name").trim()) || ownAttribute(face, "name");

/** True for a group of several checkboxes, with at most one other control for "Other". */
const holdsOnlyBoxes = cachedForNow(
  (group: HTMLElement | null) =>
    !!group &&
    all(`:is(${CHECKBOX}):not([aria-hidden=true])`, group).length > 1 &&
    all(`:is(${CONTROLS}):not(${CHECKBOX},[type=hidden])`, group).length < 2 &&
    all("[type=submit]", group).length == 0,
);

/** What the parts of one field have in common: their name, or else an element around them. */
function questionOf(part: Part, { root }: Form): unknown {
  const { role, face } = part;
  const name = nameInMarkup(part);
  if (name) return name;
  if (role == "radio") {
    const holdsAnother = (each: HTMLElement) =>
      all(RADIO, each).some((radio) => !contains(face, radio) && radio != part.twin);
    return (
      closest(face, "[role=radiogroup]") ??
      ancestry(face).find((each) => each == root || holdsAnother(each))
    );
  }
  const group = role == "checkbox" && !matches(face, "[role=switch]") ? closest(face, GROUP) : null;
  return holdsOnlyBoxes(group) ? group : face;
}

/** Leaves out a checkbox's hidden namesake, and a box that only shows how a word may go on. */
function partsInUse(group: Part[]): Parts {
  const seen = group.filter(({ isSeen }) => isSeen);
  const unhidden = group.filter(({ face }) => face.type != "hidden");
  const typedInto = seen.filter(
    ({ role, face }) => role != "text" || !matches(face, NOT_TYPED_INTO),
  );
  return [typedInto, seen, unhidden, group].find((each) => each.length > 0) as Parts;
}

function fieldOf(parts: Parts, form: Form, reads: boolean): Field {
  const [first] = parts;
  const { role, face, twin } = first;
  const kind = kindOf(parts, reads);
  const isToggle = role == "radio" || role == "checkbox";
  const group = isToggle && kind != "boolean" ? groupAround(parts) : undefined;
  const label = group ? groupLabelOf(group, face, form) : ownLabelOf(first, form);
  const marked = [
    ...parts.flatMap((part) => [part.face, part.twin]),
    group,
    ...wrappersOf(face),
    role == "list" && closest(face, LIST),
  ];
  const isWidget = !isToggle && (!!twin || kind == "list" || !matches(face, CONTROLS));
  const isFolded = kind == "text" && !first.isDrawn && face.type != "hidden";
  const unfolder = isFolded ? unfolderOf(face, tiedLabelOf(face).text, form.root) : undefined;
  // A write that lacks a field costs more than a search does, so there a star always counts.
  const isStarred = label.marksRequired && !(reads && explainsStarOtherwise(form.root));
  return {
    name: "",
    ownName:
      nameInMarkup(first) || (group ? ownAttribute(group, "name") : "") || attribute(face, "id"),
    kind,
    controls: parts.map((part) =>
      isToggle ? part.face : (part.twin ?? part.face),
    ) as Field["controls"],
    widget: isWidget ? face : undefined,
    date: role == "date" ? { format: dateFormatOf(face) } : undefined,
    label: steadyLabel(face, label.text),
    isRequired: !unfolder && (isStarred || marked.some((each) => each && matches(each, REQUIRED))),
    isSeen: first.isSeen || !!unfolder,
    unfolder,
    reason: "seen",
  };
}

function kindOf([{ role, face, twin }, another]: Parts, reads: boolean): Kind {
  const select = [twin, face].find((each) => each?.options);
  if (select && (select == face || !select.disabled)) return select.multiple ? "choices" : "choice";
  switch (role) {
    case "radio":
      return "choice";
    case "checkbox":
      return another ? "choices" : "boolean";
    case "slider":
      return "number";
    case "editor":
      return "editor";
    case "date":
      return "text";
    case "list": {
      // A text field that is sent as typed has a list only to suggest.
      const isSentAsTyped =
        !twin && takesTyping(face) && (face.name != "" || (reads && face.type == "search"));
      return isSentAsTyped ? "text" : "list";
    }
  }
  if (another) return "texts";
  return matches(face, "[type=number],[type=range],[role=spinbutton]") ? "number" : "text";
}

/** The element that holds a set of radios or boxes: its group, if the set has one to itself. */
function groupAround(parts: Parts): HTMLElement {
  const [{ face }] = parts;
  const last = parts.at(-1)!.face;
  const common = ancestry(face).find((each) => each != face && contains(each, last)) ?? face;
  const group = closest(common, GROUP);
  const isItsOwn =
    group &&
    all(`:is(${RADIO},${CHECKBOX},${TOGGLE}):not([aria-hidden=true])`, group).length <=
      2 * parts.length;
  if (isItsOwn) return group;
  // In a form with no wrappers, the question stands before the first box.
  return all(CONTROLS, common).length > 2 * parts.length || matches(common, "form") ? face : common;
}

function groupLabelOf(group: HTMLElement, first: Control, { root }: Form): Label {
  const start = closest(first, "label") ?? first;
  const outer = contains(start, group) ? start : group;
  return firstLabel(
    () => (matches(group, GROUP) ? headingOf(group) : undefined),
    () => looseLabelOf(start, root),
    () => textBefore(start, group),
    () => looseLabelOf(outer, root),
    () => textBefore(outer, root),
    () => headingOf(closest(group, GROUP)),
  );
}

function ownLabelOf({ role, face, twin }: Part, { root }: Form): Label {
  const start = () => (role == "list" ? frameOf(face) : face);
  const isToggle = role == "checkbox";
  const own = firstLabel(
    () => twin && tiedLabelOf(twin),
    () => tiedLabelOf(face),
    () => (role == "list" && matches(start(), LIST) ? tiedLabelOf(start()) : undefined),
    () => (role == "text" || isToggle ? attributeLabelOf(face, "aria-label") : undefined),
    () => (face.type == "hidden" ? undefined : looseLabelOf(start(), root)),
    () => attributeLabelOf(face, "aria-label"),
    () => twin && attributeLabelOf(twin, "aria-label"),
    () => attributeLabelOf(face, "placeholder"),
    () => attributeLabelOf(face, "title"),
  );
  const heading = headingOf(closest(face, GROUP));
  if (!own.text)
    return firstLabel(
      () => heading,
      () => (face.type == "hidden" ? NO_LABEL : textBefore(start(), root)),
    );
  // One word, such as "First", makes sense only with its heading.
  const needsHeading = heading.text && heading.text != own.text && !own.text.includes(" ");
  return needsHeading ? { ...own, text: `${heading.text}: ${own.text}` } : own;
}

/** A label that counts characters, or a placeholder that goes, does not change what a field is. */
function steadyLabel(face: Control, label: string): string {
  const last = lastLabels.get(face);
  const withoutNumbers = (text: string) => text.replace(/\d+/g, "");
  if (last && (!label || withoutNumbers(last) == withoutNumbers(label))) return last;
  lastLabels.set(face, label);
  return label;
}

/** Gives each field its param, and returns the fields that some param names alone. */
function applyParams(fields: Field[], groups: Parts[], form: Form): Set<Field> {
  const listed = new Set<Field>();
  if (form.rule.params.length == 0) return listed;
  const fieldByElement = new Map<Element | undefined, Field>();
  groups.forEach((parts, at) => {
    for (const { face, twin } of parts) {
      for (const each of [face, twin, ...wrappersOf(face)]) fieldByElement.set(each, fields[at]!);
    }
  });
  for (const param of form.rule.params) {
    const matched = new Set(form.all(param.css).flatMap((each) => fieldByElement.get(each) ?? []));
    for (const field of matched) {
      if (matched.size == 1 && !listed.has(field)) field.param = param;
      else field.param ??= param;
      if (matched.size == 1) listed.add(field);
    }
  }
  return listed;
}

function giveNames(fields: Field[], listed: Set<Field>, form: Form): void {
  const given = namesGiven.get(form.rule) ?? new Map<string, string>();
  namesGiven.set(form.rule, given);
  // The fields in sight choose first, so that no hidden one takes a plain name from them.
  const inTurn = [true, false].flatMap((isSeen) =>
    fields.filter((field) => field.isSeen == isSeen),
  );
  const requests = inTurn.map((field) => {
    const chosen = listed.has(field) ? field.param?.as : undefined;
    const key = chosen ?? tellingNameOf(field, form);
    const id = /\d|^[^a-z]/i.test(field.ownName) ? "" : field.ownName;
    const wanted = safeName(key) || nameFromLabel(field.label) || safeName(id);
    return { key: key || field.label, wanted, comesFirst: field.isSeen && key == wanted };
  });
  distinctNames(requests, given).forEach((name, at) => (inTurn[at]!.name = name));
}

/** The field's name in the markup, unless it has none or a framework has made that up. */
function tellingNameOf({ ownName, controls, widget, kind, label }: Field, form: Form): string {
  const [control] = controls;
  const isAnId =
    ownName == attribute(widget ?? control, "id") && ownName != ownAttribute(control, "name");
  // Where a script sends the form, a name may only repeat an id, or hold a group of radios together.
  const isSentByScript = !form.setting("action") && !form.setting("method");
  const isToggle = /choice|boolean/.test(kind) && !control.options;
  const mayBeMadeUp = isSentByScript && label != "" && (isToggle || ownName == control.id);
  const isMadeUp = /(^|-)(_r_|:r|«r)/i.test(ownName) || (mayBeMadeUp && /\d/.test(ownName));
  return isAnId || isMadeUp ? "" : ownName;
}

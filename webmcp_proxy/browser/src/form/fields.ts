// A form's fields, and which of them are the agent's to fill.

import { isUsable } from "../page/visibility";
import {
  ancestry,
  attribute,
  closest,
  contains,
  groupBy,
  matches,
  namesOf,
  nextOf,
  previousOf,
} from "../platform/dom";
import { type Control, CONTROLS, type Form, isChoice } from "./form";
import { groupLabelOf, labelOf, textBefore } from "./labels";
import { isRead } from "./search";
import { dateFormatOf, editableIn, isList, standInFor, widgetsOf } from "./widgets";

const SECRET =
  /\b(cc-|current-password|one-time-code|passw(or)?d\b|cv[vc]2?\b|card.?(num|no\b|exp|code)|credit.?card|security.?code)/;
const CHALLENGE = /captcha|turnstile|quiz|anti.?spam|honey.?pot|leave (this|it) .*(blank|empty)/;
const CONSENT = /consent|gdpr|dsgvo|privacy|\bterms\b|\bagree|\baccept|opt.?in\b/;

export type Kind =
  | "text"
  | "texts" // Several text fields of one name.
  | "number"
  | "boolean"
  | "choice"
  | "choices"
  | "editor"
  | "list"; // A list that follows ARIA, with no <select> behind it.

export interface Field {
  /** As the agent knows it. */
  name: string;
  kind: Kind;
  controls: [Control, ...Control[]];
  /** What a person uses in place of the control. */
  widget?: HTMLElement;
  dateFormat?: string;
  param?: Param;
  label: string;
  isRequired: boolean;
  isSeen: boolean;
  /** Not the agent's, and not the person's either, is a trap or a field that is not due yet. */
  owner?: "agent" | "person";
}

/** A control, or a widget with none behind it, as it stands now. */
interface Part {
  control: Control;
  widget?: HTMLElement;
  isSeen: boolean;
}

export function fieldsOf(form: Form): Field[] {
  const { rule } = form;
  const excluded = rule.exclude.flatMap((css) => form.all<HTMLElement>(css));
  const parts = partsOf(form).filter(
    ({ control }) => !ancestry(control).some((each) => excluded.includes(each)),
  );
  const fields = [...groupBy(parts, nameOf)].map(([name, group]) => fieldOf(name, group));

  const listedByName = new Set<Field>();
  for (const param of rule.params) {
    const controls = new Set(form.all(param.css));
    const matched = fields.filter((field) => field.controls.some((each) => controls.has(each)));
    for (const field of matched) field.param ??= param;
    const [only, another] = matched;
    if (only && !another) {
      if (!listedByName.has(only)) only.param = param;
      listedByName.add(only);
      only.name = only.param?.as ?? only.name;
    }
  }
  const reads = isRead(form);
  // Many a search box unfolds only when it is pointed at.
  const boxes = reads
    ? fields.filter(({ controls }) => /^(text|search)$/.test(controls[0].type))
    : [];
  if (boxes[0] && !boxes.some(({ isSeen }) => isSeen)) boxes[0].isSeen = true;
  for (const field of fields) {
    field.isRequired = field.param?.required ?? field.isRequired;
    field.owner = ownerOf(field, rule, listedByName.has(field), reads);
  }
  return fields;
}

export const offered = (fields: Field[]): Field[] => fields.filter(({ owner }) => owner == "agent");

function partsOf(form: Form): Part[] {
  const { root } = form;
  const parts: Part[] = form.all(CONTROLS).map((control) => {
    if (control.type != "hidden" && isUsable(control, root)) return { control, isSeen: true };
    // A styled box or list hides the real one, and shows its label.
    const labels = isChoice(control) || control.options ? [...(control.labels ?? [])] : [];
    const widget = isChoice(control) ? undefined : standInFor(control, form);
    return { control, widget, isSeen: !!widget || labels.some((each) => isUsable(each, root)) };
  });
  const standIns = new Set(parts.map((part) => part.widget));
  const alone = widgetsOf(form)
    .filter((widget) => !standIns.has(widget))
    .map((widget) => ({ control: widget as Control, widget, isSeen: isUsable(widget, root) }));
  // A widget has controls of its own, such as a box to filter its list, which are never sent.
  const drawn = parts.flatMap(({ control, widget }) =>
    [nextOf(control), previousOf(control)].filter(
      (each) => control.name && widget && each && contains(each, widget),
    ),
  );
  const isInner = ({ control }: Part) =>
    !control.name && drawn.some((each) => contains(each!, control));
  return [...parts.filter((part) => !standIns.has(part.control) && !isInner(part)), ...alone];
}

/** Frameworks often give a control no name, and an id that is made up for each page. */
function nameOf({ control }: Part): string {
  const id = /^[a-z][\w-]*$/i.test(control.id) ? control.id : "";
  const fromLabel = () =>
    labelOf(control)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, 5)
      .join("_");
  return attribute(control, "name").trim() || id || fromLabel() || control.type || "text";
}

function fieldOf(name: string, group: Part[]): Field {
  // A hidden twin, as a checkbox often has, is no part of the field.
  const seen = group.filter((part) => part.isSeen);
  const unhidden = group.filter((part) => part.control.type != "hidden");
  const parts = [seen, unhidden, group].find((each) => each[0])!;
  const controls = parts.map((part) => part.control) as Field["controls"];
  const [control] = controls;
  const { widget } = parts[0]!;
  const kind = kindOf(controls, widget);
  const own = labelOf(control) || (widget ? labelOf(widget) : "");
  const heading = groupLabelOf(control);
  const isGroup = isChoice(control) && kind != "boolean";
  const isOneWordOfMany = heading && heading != own && !own.includes(" ");
  return {
    name,
    kind,
    controls,
    widget,
    dateFormat:
      kind == "text" && control.type == "text" ? dateFormatOf(control, widget) : undefined,
    label:
      (isGroup ? heading : isOneWordOfMany && own ? `${heading}: ${own}` : own || heading) ||
      textBefore(control),
    isRequired: [...controls, widget, isGroup && closest(control, "[role=radiogroup]")].some(
      (each) => each && matches(each, "[required],[aria-required=true]"),
    ),
    isSeen: !!seen[0],
  };
}

function kindOf([control, another]: Field["controls"], widget?: HTMLElement): Kind {
  if (control.options) return control.multiple ? "choices" : "choice";
  if (control.type == "radio") return "choice";
  if (control.type == "checkbox") return another ? "choices" : "boolean";
  if (widget && isList(widget)) return "list";
  if (
    widget &&
    (control.type == "textarea" || (editableIn(widget) && !matches(widget, "[role=spinbutton]")))
  ) {
    return "editor";
  }
  if (another) return "texts";
  return /^(number|range)$/.test(control.type) ? "number" : "text";
}

function ownerOf(
  field: Field,
  rule: Rule,
  isListedByName: boolean,
  reads: boolean,
): Field["owner"] {
  const { controls, param, isSeen } = field;
  const [control] = controls;
  if (controls.every((each) => matches(each, ":disabled,[aria-disabled=true]"))) return undefined;
  // `readonly` means nothing on a box or a list.
  const isTypedInto = !isChoice(control) && !control.options && !field.widget;
  const canBeFilled =
    control.type != "file" &&
    !(isTypedInto && control.readOnly) &&
    (field.kind != "editor" || !!editableIn(field.widget!));
  const mayBeUnseen =
    rule.mode != "draft" &&
    (param?.allowHidden || (rule.mode == "script" && isListedByName && control.type != "hidden"));
  const isWanted = isListedByName || ((rule.mode == "auto" || param) && !isPersonal(field, reads));
  if (canBeFilled && isWanted && (isSeen || mayBeUnseen)) return "agent";
  return isSeen ? "person" : undefined;
}

/** Passwords, cards, captchas, and whatever may be consent. */
function isPersonal({ kind, controls, label }: Field, reads: boolean): boolean {
  const [control, another] = controls;
  const naming = `${attribute(control, "name")} ${namesOf(control)} ${label}`
    .replace(/_/g, "-")
    .toLowerCase();
  if (isChoice(control)) return !reads && (!another || CONSENT.test(naming));
  return (
    control.type == "password" ||
    // Many a field says "new-password" only to keep autofill away.
    SECRET.test(`${naming} ${attribute(control, "autocomplete").replace("new-password", "")}`) ||
    (kind != "editor" && control.type != "textarea" && CHALLENGE.test(naming))
  );
}

// The things in a form that a person can operate, each joined with the hidden control behind it.

import { Viewpoint } from "../page/visibility";
import { all, ancestry, attribute, closest, contains, elementsOf, matches } from "../platform/dom";
import { boxOf, namesOf, nextOf, parentOf, previousOf, tagOf } from "../platform/dom";
import { isDateBox, isDateButton } from "./date_fields";
import { type Control, CONTROLS, type Form } from "./form";
import { labelElementsOf, looseLabelOf } from "./labels";
import { invitesAClick, isPlainList, isRowOfStars, MAYBE_ROLELESS } from "./roleless";
import {
  CODE_EDITOR,
  codeModelOf,
  DATE_SECTION,
  EDITABLE,
  editableIn,
  firstValueOf,
  frameOf,
} from "./widgets";
import { LIST, SLIDER, TEXT_BOX, TOGGLE, wrappersOf } from "./widgets";

const DIALOG_BUTTON = "button[aria-haspopup=dialog]";
const OPERABLE = [
  CONTROLS,
  LIST,
  TOGGLE,
  SLIDER,
  DATE_SECTION,
  EDITABLE,
  CODE_EDITOR,
  DIALOG_BUTTON,
  MAYBE_ROLELESS,
  "iframe",
].join();
const HAS_A_POPUP = "[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded]";
const NATIVE_TOGGLE = "input:is([type=radio],[type=checkbox])";
const IN_A_WIDGET = "[role=listbox],[role=toolbar]";
const NAMED_AS_WIDGET = /editor|mirror|select|chosen|choices|dropdown/;

export type Role = "text" | "select" | "radio" | "checkbox" | "list" | "editor" | "slider" | "date";

export interface Part {
  role: Role;
  /** What the person operates. */
  face: Control;
  /** The control that the page keeps out of sight, and copies the face's value into. */
  twin?: Control;
  isSeen: boolean;
  /** It has a place in the layout. If it is not seen even so, it may be a trap. */
  isDrawn: boolean;
}

export function partsOf(form: Form): Part[] {
  const view = new Viewpoint(form.root);
  const parts: Part[] = [];
  let widget: Element | undefined;
  for (const element of operableIn(form)) {
    // A widget has controls of its own, such as a box to filter its list, which are never sent.
    if (widget && contains(widget, element) && !isSentFor(widget, element)) continue;
    const role = roleOf(element, view, form);
    if (!role) continue;
    const face = (matches(element, DATE_SECTION) ? groupOfSections(element) : element) as Control;
    if (!face) continue;
    if (!matches(face, CONTROLS)) widget = face;
    parts.push({ role, face, isSeen: isSeen(role, face, view), isDrawn: view.isDrawn(face) });
  }
  return withStandIns(withTwins(parts, form), form, view);
}

const isSentFor = (widget: Element, control: Element) =>
  matches(control, matches(widget, TOGGLE) ? `${NATIVE_TOGGLE}[name]` : "select");

function operableIn(form: Form): Control[] {
  const inWidgets = new Set(
    form
      .all<HTMLElement>(IN_A_WIDGET)
      .flatMap((each) => all(`:is(${OPERABLE}):not(select[name])`, each)),
  );
  // A custom element that joins its form may give its role only to the browser.
  const tags = (form.element ? [...elementsOf(form.element)] : [])
    .filter((each) => tagOf(each).includes("-") && "checked" in each)
    .map((each) => CSS.escape(tagOf(each)));
  return form.all([OPERABLE, ...new Set(tags)].join()).filter((each) => !inWidgets.has(each));
}

/** Undefined if the element is only a wrapper, or is no field at all. */
function roleOf(element: Control, view: Viewpoint, { root }: Form): Role | undefined {
  if (matches(element, CONTROLS)) {
    if (element.options) return "select";
    if (element.type == "radio" || element.type == "checkbox") return element.type;
    if (!matches(element, TEXT_BOX)) return "text";
    if (isDateBox(element)) return "date";
    return closest(element, LIST) || opensSomething(element) ? "list" : "text";
  }
  if (matches(element, CODE_EDITOR)) return codeModelOf(element) && "editor";
  if (matches(element, `${EDITABLE},iframe`)) return editableIn(element) && "editor";
  if (matches(element, DATE_SECTION)) return "date";
  if (matches(element, SLIDER)) return "slider";
  if (matches(element, LIST)) {
    const holdsABox = all(TEXT_BOX, element).some((box) => view.isDrawn(box));
    return holdsABox || isArrowOfABox(element) ? undefined : "list";
  }
  if (matches(element, DIALOG_BUTTON)) return isDateButton(element) ? "date" : undefined;
  if (!matches(element, TOGGLE) && !("checked" in element)) {
    const role = isPlainList(element) ? "list" : isRowOfStars(element) ? "slider" : undefined;
    // With no role to go by, only a label makes it a field.
    return role && looseLabelOf(element, root).text ? role : undefined;
  }
  if (all(NATIVE_TOGGLE, element).some((each) => view.isDrawn(each))) return undefined;
  return /radio/.test(attribute(element, "role") || tagOf(element)) ? "radio" : "checkbox";
}

/** A button that the keyboard passes over, and that opens the list of the box beside it. */
const isArrowOfABox = (element: Element) =>
  matches(element, "[tabindex='-1']:not([role=combobox])") &&
  all("input[role=combobox]", parentOf(element)!).length > 0;

/** A read-only box that came empty, and has a popup or invites a click, is filled from what it opens. */
const opensSomething = (box: Control) =>
  box.readOnly && firstValueOf(box) == "" && (matches(box, HAS_A_POPUP) || invitesAClick(box));

/** The box that holds a date's day, month and year. */
const groupOfSections = (section: HTMLElement) =>
  ancestry(section, 4).find((each) => all(DATE_SECTION, each).length >= 3);

function isSeen(role: Role, face: Control, view: Viewpoint): boolean {
  if (face.type == "hidden") return false;
  if (view.isUsable(face)) return true;
  const isDrawn = view.isDrawn(face) && !matches(face, "[aria-hidden=true]");
  // A widget may keep its own <input> transparent, and draw something else in its place.
  const frame = role == "list" ? frameOf(face) : wrappersOf(face)[0];
  if (isDrawn && frame && view.isUsable(frame)) return true;
  // A slider may hide its <input> in the thumb that it draws.
  const thumb =
    face.type == "range" && ancestry(face, 3).findLast((each) => !each.textContent.trim());
  if (isDrawn && thumb && view.isUsable(thumb)) return true;
  if (isDrawn && (face.type == "range" || (role == "date" && !matches(face, CONTROLS))))
    return view.isUsable(parentOf(face)!);
  // A styled box hides the real one, and shows its label.
  if (role != "radio" && role != "checkbox" && role != "select") return false;
  if (matches(face, "[aria-hidden=true]")) return false;
  const drawnAs = isDrawn && (closest(parentOf(face) ?? face, TOGGLE) ?? pictureOf(face));
  return [...labelElementsOf(face), ...(drawnAs ? [drawnAs] : [])].some((each) =>
    view.isUsable(each),
  );
}

/** What a person presses in place of a radio that has no label, such as a star. */
function pictureOf(radio: Control): HTMLElement | undefined {
  if (radio.type != "radio") return undefined;
  const around = ancestry(radio, 3).filter((each) => all(CONTROLS, each).length < 2);
  const picture = around.at(-1)!;
  return around.some(invitesAClick) && boxOf(picture).height > 8 ? picture : undefined;
}

/** Whether `hidden` is of a kind that can stand behind the face of `part`. */
function canStandBehind(hidden: Part, { role, face }: Part): boolean {
  const control = hidden.face;
  if (control.type == "hidden") {
    const isNamedByEditor = control.id != "" && attribute(face, "input") == control.id;
    return isNamedByEditor || (role == "date" && !face.name && nextOf(control) == face);
  }
  if (hidden.role == "select") return role == "list";
  if (control.type == "textarea") return role == "editor";
  if (hidden.role == "radio" || hidden.role == "checkbox")
    return role == hidden.role && !matches(face, CONTROLS);
  // A text field that is merely not due yet, such as "Other", is not kept from the keyboard.
  const isKeptAway = hidden.isDrawn || matches(control, "[aria-hidden=true],[tabindex='-1']");
  return isKeptAway && /list|date|slider/.test(role) && !attribute(face, "name");
}

/** Joins each hidden control with the only face in its wrapper, or else with the face beside it. */
function withTwins(parts: Part[], { root }: Form): Part[] {
  const isWidget = ({ role, face }: Part) =>
    role == "list" || role == "date" || !matches(face, CONTROLS);
  const isHidden = (part: Part) =>
    matches(part.face, CONTROLS) &&
    (!part.isSeen || part.role == "select") &&
    (part.role != "list" || matches(part.face, "[aria-hidden=true],[tabindex='-1']"));
  if (!parts.some(isWidget)) return parts;

  const view = new Viewpoint(root);
  const hidden = new Set(parts.filter((part) => isHidden(part) && !view.isUsable(part.face)));
  const facesIn = new Map<Element | null, Part[]>();
  for (const part of parts) {
    if (hidden.has(part) || (part.isDrawn && !part.isSeen)) continue;
    for (const each of ancestry(part.face)) {
      if (each == root) break;
      const inside = facesIn.get(each) ?? [];
      if (inside.length < 2) facesIn.set(each, [...inside, part]);
    }
  }

  const twins = new Set<Part>();
  for (const part of hidden) {
    const control = part.face;
    const [before, after] = [previousOf(control), nextOf(control)];
    const wrapper = ancestry(parentOf(control), 3).find((each) => facesIn.has(each));
    // A toolbar may stand between a control and its editor.
    const beyond = after && !facesIn.has(after) ? nextOf(after) : null;
    const faceBefore = facesIn.get(before)?.[0]?.face == before ? before : null;
    const owner = [wrapper ?? null, faceBefore, after, before, beyond]
      .map((each) => facesIn.get(each) ?? [])
      .flatMap((inside) => (inside.length == 1 ? inside : []))
      .find((each) => !each.twin && canStandBehind(part, each));
    if (!owner) continue;
    owner.twin = control;
    twins.add(part);
  }
  return parts.filter((part) => !twins.has(part));
}

/** A widget with no roles is known only by its class, and by standing beside a hidden control. */
function withStandIns(parts: Part[], { root }: Form, view: Viewpoint): Part[] {
  const standIns: HTMLElement[] = [];
  const rejoined = new Set<Part>();
  const isStandIn = (each: HTMLElement | null): each is HTMLElement =>
    !!each &&
    !matches(each, `${CONTROLS},label`) &&
    [each, ...all(":scope>*", each)].some((part) => NAMED_AS_WIDGET.test(namesOf(part))) &&
    all(`:is(${CONTROLS})[name],${LIST}`, each).length == 0 &&
    contains(root, each) &&
    view.isUsable(each);
  const joined = parts.map((part): Part => {
    const control = part.face;
    if (
      !matches(control, "select[name],textarea[name]") ||
      part.role == "list" ||
      view.isUsable(control)
    )
      return part;
    const face = [nextOf(control), previousOf(control)].find(
      (each) => isStandIn(each) && !standIns.includes(each),
    );
    if (!face) return part;
    standIns.push(face);
    const role = part.role == "select" ? "list" : "editor";
    // An editor in it may have been joined with its own box for source text, which is never sent.
    const editor = parts.find(
      (each) => each.role == "editor" && each.isSeen && contains(face, each.face),
    );
    if (role == "editor" && editor) {
      rejoined.add(editor);
      return { ...editor, twin: control };
    }
    return { role, face: face as Control, twin: control, isSeen: true, isDrawn: true };
  });
  return joined
    .filter((part) => !rejoined.has(part))
    .filter(({ face, twin }) => twin || !standIns.some((each) => contains(each, face)));
}

// What pages draw in place of a native control, known by the roles of ARIA.

import { captionOf, linesOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all, ancestry, attribute, closest, contains, hostsOf, matches } from "../platform/dom";
import { boxOf, namesOf, referencedBy } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { prompt } from "../../../words.json";
import { type Control, CONTROLS } from "./form";

export const LIST = "[role=combobox]:not(select),[aria-haspopup=listbox]:not(select)";
export const TOGGLE = "[role=radio],[role=checkbox],[role=switch]";
export const SLIDER = "[role=slider]:not(input)";
export const DATE_SECTION = "[role=spinbutton]:not(input)";
export const EDITABLE = "[contenteditable]:not([contenteditable=false],[role=spinbutton])";
export const CODE_EDITOR = ".CodeMirror,.ace_editor";
export const TEXT_BOX = "textarea,input:is(:not([type]),[type=text],[type=search])";

const PROMPT = anyOf(prompt);
const FRAME_DEPTH = 6;
const STICKS_OUT = 15; // Pixels.

/** True for "Please choose" and the like, which stand where no choice is made yet. */
export const isPrompt = (text: string): boolean => PROMPT.test(plain(text));

export const takesTyping = (element: Element): element is Control =>
  matches(element, `:is(${TEXT_BOX}):not([readonly],[aria-readonly=true],[inputmode=none])`);

const firstValues = new WeakMap<Element, string>();

/** What a text box held when we first met it. */
export function firstValueOf(box: Control): string {
  if (!firstValues.has(box)) firstValues.set(box, box.value);
  return firstValues.get(box)!;
}

export function isChecked(toggle: Control): boolean {
  return typeof toggle.checked == "boolean"
    ? toggle.checked
    : attribute(toggle, "aria-checked") == "true";
}

export const isDisabled = (element: Element): boolean =>
  matches(element, ":disabled,[disabled],[aria-disabled=true]");

/** An attribute of the element, or else of a custom element that draws nothing but this control. */
export function ownAttribute(element: Element, name: string): string {
  const owner = [element, ...wrappersOf(element)].find((each) => attribute(each, name));
  return owner ? attribute(owner, name).trim() : "";
}

export const wrappersOf = (element: Element): HTMLElement[] =>
  hostsOf(element).filter(
    (host) => all(`:is(${CONTROLS}):not([aria-hidden=true],[type=hidden])`, host).length < 2,
  );

/** Where one types into an editor. Some keep that in a frame. */
export function editableIn(widget: HTMLElement): HTMLElement | undefined {
  const body = (widget as Partial<HTMLIFrameElement>).contentDocument?.body;
  return [widget, body].find((each) => each?.isContentEditable);
}

interface CodeModel {
  getValue(): string;
  setValue(text: string): void;
}

/** A code editor draws only the lines in view, so its text is taken from the object that it exposes. */
export function codeModelOf(widget: HTMLElement): CodeModel | undefined {
  const exposed = widget as { CodeMirror?: CodeModel; env?: { editor?: CodeModel } };
  return exposed.CodeMirror ?? exposed.env?.editor;
}

export const listboxesOf = (widget: HTMLElement): HTMLElement[] =>
  [widget, closest(widget, LIST) ?? widget].flatMap((each) => [
    ...referencedBy(each, "aria-controls"),
    ...referencedBy(each, "aria-owns"),
  ]);

/** The box that a person takes for the field. A list's own <input> is often a small part of it. */
export function frameOf(widget: HTMLElement): HTMLElement {
  if (!matches(widget, TEXT_BOX)) return widget;
  const [, ...outer] = ancestry(widget, FRAME_DEPTH);
  const wrapper = outer.find((each) => matches(each, LIST));
  if (wrapper) return wrapper;
  let frame = widget;
  for (const each of outer) {
    const holdsMore = all(`label,${TEXT_BOX}`, each).some(
      (part) => part != widget && isShown(part) && !matches(part, "[aria-hidden=true]"),
    );
    // A read-only box that stays empty may have its value drawn beside it.
    const isTheFrame =
      drawsABox(frame) &&
      (frame != widget || takesTyping(widget) || (widget as Control).value != "");
    if (isTheFrame || holdsMore || matches(each, "form,label,fieldset")) break;
    frame = each;
  }
  return frame;
}

function drawsABox(element: Element): boolean {
  const { borderBottomWidth, boxShadow } = getComputedStyle(element);
  return parseFloat(borderBottomWidth) > 0 || boxShadow != "none";
}

const NO_PART_OF_A_VALUE =
  "label,legend,button,[aria-hidden=true],[aria-live],[role=alert],[role=status],[role=tooltip],[data-placeholder]:not(:has(*))";

export interface ShownText {
  text: string;
  element: Element;
}

/** The texts that a closed list shows as its value: one for each chip, and none for a placeholder. */
export function textsShownBy(widget: HTMLElement): ShownText[] {
  const frame = frameOf(widget);
  if (frame == widget && matches(widget, "button[data-placeholder]")) return [];
  const others = [...listboxesOf(widget), ...referencedBy(widget, "aria-describedby")];
  const isOfTheValue = (part: Element) =>
    contains(part, widget) ||
    !(
      matches(part, NO_PART_OF_A_VALUE) ||
      others.includes(part as HTMLElement) ||
      isPlaceholder(part) ||
      (matches(part, "[role=listbox]") &&
        all("[role=option]:not([aria-selected=true])", part).length > 0) ||
      (isFloating(part) && (sticksOut(part, frame) || !liesIn(part, frame)))
    );
  // A label may float inside the frame. A list may also give its own value as its label.
  const isTheLabel = ({ text, element }: ShownText) =>
    text == attribute(widget, "aria-label") &&
    /label/.test(namesOf(element)) &&
    (element != widget || isPlaceholder(widget));
  const lines = linesOf(frame, {
    isRead: (part) => isShown(part) && isOfTheValue(part),
    standsAlone: (part) => getComputedStyle(part).display != "inline",
  });
  return lines
    .map(({ text, element }) => ({ text: text.replace(/^[×✕]\s*|\s*[×✕,]$/g, ""), element }))
    .filter(({ text }) => /[\p{L}\p{N}]/u.test(text) && !isPrompt(text))
    .filter((line) => !isTheLabel(line));
}

export const isFloating = (element: Element): boolean =>
  /absolute|fixed/.test(getComputedStyle(element).position);

/** True if it reaches well above or below the frame, as a popup does. */
export function sticksOut(element: Element, frame: Element): boolean {
  const [box, own] = [boxOf(element), boxOf(frame)];
  return box.top < own.top - STICKS_OUT || box.bottom > own.bottom + STICKS_OUT;
}

/** False for a text that is shrunk or moved aside, to be read only by a screen reader. */
function liesIn(element: Element, frame: Element): boolean {
  const [box, own] = [boxOf(element), boxOf(frame)];
  return box.width > 2 && box.right > own.left && box.left < own.right;
}

/** Some lists show their value in the placeholder's element, and then name it as selected too. */
function isPlaceholder(part: Element): boolean {
  const names = namesOf(part);
  return /placeholder/.test(names) && (!/selected/.test(names) || /transparent/.test(names));
}

export interface Option {
  label: string;
  value: string;
  group?: string;
  element: HTMLElement;
}

export const OPTION = "[role=option],[role=menuitemradio],[role=treeitem]";

export function optionOf(element: HTMLElement): Option {
  const label =
    captionOf(element, (part) => matches(part, "[aria-hidden=true]")) || captionOf(element);
  // An option may explain itself in further lines.
  const value =
    attribute(element, "data-value") || attribute(element, "value") || linesOf(element)[0]?.text;
  return { label, value: value ?? label, element };
}

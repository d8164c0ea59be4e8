// The events that a person's mouse and keys would cause.

import { boxOf, documentOf, focused } from "../platform/dom";
import type { Control } from "./form";

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

const dispatch = (target: Element, event: Event) =>
  EventTarget.prototype.dispatchEvent.call(target, event);

export function announceChange(control: Element): void {
  for (const type of ["input", "change"]) dispatch(control, new Event(type, BUBBLING));
}

/** Moves the mouse onto the element, which wakes a page that waits for its visitor to stir. */
export function hover(element: Element): void {
  for (const phase of ["over", "move"]) sendMouse(element, phase, 0);
}

function sendMouse(element: Element, phase: string, buttons: number): void {
  const { x, y, width, height } = boxOf(element);
  const place = { clientX: x + width / 2, clientY: y + height / 2 };
  const mouse = { ...BUBBLING, ...place, view: window, buttons, detail: 1 };
  const pointer = { ...mouse, pointerType: "mouse", isPrimary: true, pointerId: 1 };
  dispatch(element, new PointerEvent("pointer" + phase, pointer));
  dispatch(element, new MouseEvent("mouse" + phase, mouse));
}

/** Some lists open on `mousedown`, and some buttons send on it. */
export function press(element: HTMLElement): void {
  sendMouse(element, "down", 1);
  sendMouse(element, "up", 0);
  if (typeof element.click == "function") element.click();
  else dispatch(element, new MouseEvent("click", BUBBLING));
}

// Older scripts read a key's number, not its name.
const KEY_CODES: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
};

/** False if the page took the key for itself. `between` runs while the key is down. */
export function pressKey(element: Element, key: string, between?: () => void): boolean {
  const keyCode = KEY_CODES[key] ?? 0;
  const keys = { ...BUBBLING, key, code: keyCode ? key : "", keyCode, which: keyCode };
  const send = (type: string) => dispatch(element, new KeyboardEvent(type, keys));
  const isFree = send("keydown") && (key != "Enter" || send("keypress"));
  between?.();
  send("keyup");
  return isFree;
}

function moveFocus(element: HTMLElement, method: "focus" | "blur", bubbling: string): void {
  const page = documentOf(element);
  const hadFocus = focused(page) == element;
  element[method]();
  const hasMoved = hadFocus != (focused(page) == element);
  // A window in the background fires no such events, nor does a control that is not shown.
  if (page.hasFocus() && (hasMoved || hadFocus)) return;
  dispatch(element, new FocusEvent(method));
  dispatch(element, new FocusEvent(bubbling, BUBBLING));
}

export const enter = (element: HTMLElement): void => moveFocus(element, "focus", "focusin");
export const leave = (element: HTMLElement): void => moveFocus(element, "blur", "focusout");

/** React watches the element's own setter, and ignores a change that went through it. */
export function setValue(control: Control, text: string): void {
  Reflect.set(Object.getPrototypeOf(control), "value", text, control);
}

export function type(control: Control, text: string): void {
  pressKey(control, "Unidentified", () => {
    setValue(control, text);
    dispatch(
      control,
      new InputEvent("input", { ...BUBBLING, inputType: "insertText", data: text }),
    );
  });
}

/** For a box that ignores a new value, and builds its own from the keys that are pressed. */
export function typeKey(control: Control, key: string): void {
  const keys = { ...BUBBLING, key, charCode: key.charCodeAt(0), which: key.charCodeAt(0) };
  const send = (type: string) => dispatch(control, new KeyboardEvent(type, keys));
  if (send("keydown") && send("keypress"))
    documentOf(control).execCommand("insertText", false, key);
  send("keyup");
}

export const commit = (control: Control): unknown =>
  dispatch(control, new Event("change", BUBBLING));

/** Editors with a model of their own take a paste. Simpler ones leave the work to the browser. */
export function replaceSelection(editable: HTMLElement, text: string): void {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  pressKey(editable, "Unidentified", () => {
    if (text && !dispatch(editable, new ClipboardEvent("paste", { ...BUBBLING, clipboardData })))
      return;
    documentOf(editable).execCommand(text ? "insertText" : "delete", false, text);
  });
}

/** Types one character into an element that is no <input>, such as a section of a date. */
export function typeCharacter(element: HTMLElement, character: string): void {
  const input = { ...BUBBLING, inputType: "insertText", data: character };
  pressKey(element, character, () => {
    if (!dispatch(element, new InputEvent("beforeinput", input))) return;
    documentOf(element).getSelection()?.selectAllChildren(element);
    documentOf(element).execCommand("insertText", false, character);
  });
}

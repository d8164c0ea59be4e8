// The events that a person's hands would cause.

import { documentOf } from "../platform/dom";
import type { Control } from "./form";

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

const dispatch = (target: Element, event: Event) =>
  EventTarget.prototype.dispatchEvent.call(target, event);

export function announceChange(control: Element): void {
  for (const type of ["input", "change"]) dispatch(control, new Event(type, BUBBLING));
}

/** Some lists open on `mousedown`, and some buttons send on it. */
export function press(element: HTMLElement): void {
  for (const phase of ["down", "up"]) {
    const pointer = { ...BUBBLING, pointerType: "mouse", isPrimary: true };
    dispatch(element, new PointerEvent("pointer" + phase, pointer));
    dispatch(element, new MouseEvent("mouse" + phase, BUBBLING));
  }
  element.click();
}

/** False if the page took the key for itself. `between` runs while the key is down. */
export function pressKey(element: Element, key: string, between?: () => void): boolean {
  const keyCode = { Tab: 9, Enter: 13, Escape: 27 }[key] ?? 0;
  const send = (type: string) =>
    dispatch(element, new KeyboardEvent(type, { ...BUBBLING, key, keyCode, which: keyCode }));
  const isFree = send("keydown") && (key != "Enter" || send("keypress"));
  between?.();
  send("keyup");
  return isFree;
}

function moveFocus(element: HTMLElement, method: "focus" | "blur", bubbling: string): void {
  const page = documentOf(element);
  const hadFocus = page.activeElement == element;
  element[method]();
  const hasMoved = hadFocus != (page.activeElement == element);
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

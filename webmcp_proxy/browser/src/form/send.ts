// Sending a form as a person would.

import { isShown } from "../page/visibility";
import { attributeNames } from "../platform/dom";
import { now } from "../platform/scope";
import { forwardOf } from "./buttons";
import { CONTROLS, type Form } from "./form";
import { press, pressKey } from "./gestures";

import { isRead } from "./search";

const HUMAN_PACE_MS = 3000;

/** Many a page sends its form from the button's click handler, which a submit would skip. */
export function send(form: Form, button?: HTMLElement): void {
  if (button) return press(button);
  const box = form.all(CONTROLS).findLast((each) => each.localName == "input" && isShown(each));
  // A page that sends a write from its key handler may not say so, and then both would send it.
  const usesEnter = box && (!form.element || isRead(form));
  if (usesEnter && !pressKey(box, "Enter")) return;
  if (form.element) HTMLFormElement.prototype.requestSubmit.call(form.element);
}

/** A form that notes when it was loaded takes what comes too soon for spam. */
export function msUntilPlausible(form: Form): number {
  const names = [
    ...attributeNames(form.root),
    ...form.all("[type=hidden]").map(({ name }) => name),
  ];
  return names.some((name) => /time(?!zone)/i.test(name)) ? HUMAN_PACE_MS - now() : 0;
}

/** With no button and nowhere to go, a search most likely shows its hits while one types. */
export const searchesAsOneTypes = (form: Form): boolean =>
  !forwardOf(form).button && !form.setting("action");

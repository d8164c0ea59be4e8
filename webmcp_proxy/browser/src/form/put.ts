// Putting one value into one field, as a person would.

import { isShown } from "../page/visibility";
import { all, documentOf } from "../platform/dom";
import { Scope, sleep, until } from "../platform/scope";
import { oneOf } from "./check";
import type { Field } from "./fields";
import { type Control, isChoice } from "./form";
import { announceChange, commit, enter, leave, press, pressKey } from "./gestures";
import { replaceSelection, setValue, type } from "./gestures";
import { asTyped, optionFor, optionsOf, type Value } from "./values";
import { editableIn, isList, listsOf, type Option, optionsIn } from "./widgets";

const LIST_OPENS_MS = 1000;

export interface Hands {
  /** Runs a gesture, and takes note of what the page sets off in answer. */
  act(gesture: () => unknown): void;
  pause(): Promise<unknown>;
  settle(): Promise<unknown>;
  /** In a search box, the list is of suggestions, and leaving the box may close the hits. */
  isSearching: boolean;
}

export interface Outcome {
  picked?: Option;
  /** Why the value is refused, should the page not hold it. */
  reason?: string;
}

export async function put(field: Field, value: Value, hands: Hands): Promise<Outcome> {
  const { kind, controls, widget } = field;
  const [control] = controls;
  if (kind == "editor") return putIntoEditor(field, String(value), hands);
  if (kind == "list") return pick(widget!, String(value), hands, () => press(widget!));
  if (isChoice(control) || control.options) {
    hands.act(() => choose(field, value));
    return {};
  }
  let outcome: Outcome = {};
  const texts = [value].flat();
  for (const [at, each] of controls.entries()) {
    const text = asTyped(field, texts[at] ?? "");
    const typeIt = () => (enter(each), type(each, text));
    if (text && isList(each) && !hands.isSearching) outcome = await pick(each, text, hands, typeIt);
    else hands.act(typeIt);
    await hands.pause();
    hands.act(() => {
      if (!outcome.picked) commit(each);
      if (hands.isSearching) return;
      // A calendar that our focus has opened would stay, and cover the button.
      if (each.type == "text" && !isList(each)) pressKey(each, "Tab");
      leave(each);
    });
  }
  return outcome;
}

function choose(field: Field, value: Value): void {
  const [control] = field.controls;
  const options = optionsOf(field);
  const wanted = [value].flat().map((each) => optionFor(options, String(each))?.element);
  enter(control);
  if (control.options) {
    for (const option of control.options) option.selected = wanted.includes(option);
    announceChange(control);
  } else {
    for (const box of field.controls) {
      const isWanted = field.kind == "boolean" ? value === true : wanted.includes(box);
      if (box.checked == isWanted) continue;
      // Frameworks listen for the click. No click clears a radio.
      if (isWanted || box.type == "checkbox") box.click();
      else if (!wanted[0]) box.checked = false;
    }
  }
  leave(control);
}

async function pick(
  widget: HTMLElement,
  wanted: string,
  hands: Hands,
  open: () => void,
): Promise<Outcome> {
  const shownOptions = () => {
    const lists = listsOf(widget);
    return optionsIn((lists[0] ? lists : all("[role=listbox]")).filter(isShown));
  };
  hands.act(open);
  await hands.settle();
  const isOpen = () => shownOptions()[0] || (widget as Control).value;
  await until(isOpen, LIST_OPENS_MS);
  const options = shownOptions();
  const picked = optionFor(options, wanted);
  if (picked) hands.act(() => press(picked.element));
  else if (options[0]) hands.act(() => pressKey(document.activeElement ?? widget, "Escape"));
  await hands.settle();
  return { picked, reason: options[0] && oneOf(options) };
}

async function putIntoEditor(field: Field, text: string, hands: Hands): Promise<Outcome> {
  const editable = editableIn(field.widget!)!;
  const [control] = field.controls;
  // An editor writes its own markup here when it changes or the form is sent.
  if (control != field.widget) setValue(control, text);
  hands.act(() => {
    enter(editable);
    documentOf(editable).getSelection()?.selectAllChildren(editable);
  });
  await sleep(50); // Editors learn of a selection by an event, which some of them throttle.
  hands.act(() => replaceSelection(editable, text));
  await hands.settle();
  hands.act(() => leave(editable));
  return { reason: "the editor did not take this text" };
}

const outlines = new WeakMap<Element, Scope>();

/** Shows that the agent filled it, until it is edited or its form is done. */
export function outline({ controls, widget }: Field): void {
  for (const control of controls.filter((each) => !isChoice(each) || each.checked)) {
    const { style } = widget ?? control;
    outlines.get(control)?.end();
    const scope = new Scope();
    const before = style.outline;
    outlines.set(control, scope);
    style.outline = "2px solid #2563eb";
    scope.atEnd(() => (style.outline = before));
    for (const name of ["input", "reset", "submit"]) {
      scope.listen(window, name, ({ target }) => {
        if (target == control || target == control.form) scope.end();
      });
    }
  }
}

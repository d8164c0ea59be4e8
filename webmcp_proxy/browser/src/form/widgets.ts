// What pages draw in place of a native control: editors, lists that follow ARIA, and date pickers.

import { captionOf } from "../page/text";
import { isUsable } from "../page/visibility";
import { all, ancestry, attribute, matches, nextOf, parentOf } from "../platform/dom";
import { previousOf, referencedBy } from "../platform/dom";
import { type Control, CONTROLS, type Form } from "./form";

const EDITABLE = "[contenteditable]:not([contenteditable=false],[role=spinbutton])";
const LIST = "[role=combobox],[aria-haspopup=listbox]";
const DRAWS_A_CONTROL = `${LIST},${EDITABLE},[role=spinbutton],iframe`;
const NAMED_AS_WIDGET = /editor|mirror|select|chosen|choices|dropdown/i;

export interface Option {
  value: string;
  label: string;
  element: HTMLElement;
}

/** Where one types into an editor. Some keep that in a frame. */
export function editableIn(widget: HTMLElement): HTMLElement | undefined {
  const body = (widget as Partial<HTMLIFrameElement>).contentDocument?.body;
  return [widget, body].find((each) => each?.isContentEditable);
}

export const isList = (widget: HTMLElement): boolean => matches(widget, LIST);

/** What a person uses in place of a control that the page has put out of sight. */
export function standInFor(control: Control, form: Form): HTMLElement | undefined {
  if (control.type == "hidden") {
    const editors = control.id ? form.all<HTMLElement>(EDITABLE) : [];
    return editors.find((each) => attribute(each, "input") == control.id);
  }
  const isTextarea = control.type == "textarea";
  const neighbours = [nextOf(control), previousOf(control)].filter(
    (each): each is HTMLElement => !!each && !matches(each, CONTROLS) && isUsable(each, form.root),
  );
  // A widget may have several parts beside its control, all in one wrapper.
  const wrapper = parentOf(control)!;
  const isItsWrapper =
    wrapper != form.root && !all(CONTROLS, wrapper)[1] && isUsable(wrapper, form.root);
  const suits = (widget: HTMLElement) =>
    isTextarea
      ? editableIn(widget)
      : matches(widget, `:is(${LIST},[role=spinbutton]):not(input[name])`);
  return (
    [...neighbours, ...(isItsWrapper ? [wrapper] : [])]
      .flatMap((each) => [each, ...all(DRAWS_A_CONTROL, each)])
      .find(suits) ??
    neighbours.find(
      (each) =>
        (isTextarea || control.options) &&
        [each, ...all(":scope>*", each)].some((part) =>
          NAMED_AS_WIDGET.test(attribute(part, "class")),
        ) &&
        !all(`:is(${CONTROLS})[name]`, each)[0],
    )
  );
}

/** Editors and lists, which count as fields of their own if no control is behind them. */
export const widgetsOf = (form: Form): HTMLElement[] =>
  form
    .all<HTMLElement>(`:is(${EDITABLE},${LIST}):not(input,select,textarea)`)
    .filter((widget) => !parentOf(widget)?.isContentEditable && !all("input", widget)[0]);

export function optionsIn(lists: Element[]): Option[] {
  return lists
    .flatMap((list) => all("[role=option]:not([aria-disabled=true])", list))
    .map((element) => {
      const label = captionOf(element);
      return { value: attribute(element, "data-value") || label, label, element };
    });
}

export const listsOf = (widget: HTMLElement): Element[] => [
  ...referencedBy(widget, "aria-controls"),
  ...referencedBy(widget, "aria-owns"),
];

/** How a text field wants a date, such as "D/M/Y", if it says so. */
export function dateFormatOf(control: Control, widget?: HTMLElement): string | undefined {
  if (widget && matches(widget, "[role=spinbutton]")) {
    const group = ancestry(widget, 4).find((each) => all("[role=spinbutton]", each)[2]);
    const parts = (group ? all("[role=spinbutton]", group) : []).map((section) => {
      const most = Number(attribute(section, "aria-valuemax"));
      return most == 12 ? "M" : most <= 31 ? "D" : "Y";
    });
    const separator = group?.textContent.match(/[-./]/)?.[0];
    return parts.length == 3 ? parts.join(separator) : undefined;
  }
  // In any language, the year has four letters, and nearly everywhere the month is an M.
  const hint = attribute(control, "data-date-format") || attribute(control, "placeholder");
  const format = hint
    .trim()
    .replace(/(\p{L})\1{3}/u, "4")
    .replace(/[mм]{2}/iu, "2")
    .replace(/(\p{L})\1/u, "1")
    .replace(/[124]/g, (digit) => ({ 1: "D", 2: "M" })[digit] ?? "Y");
  return /^(?=.*D)(?=.*M)(?=.*Y)[DMY]([-./ ]+[DMY]){2}$/.test(format) ? format : undefined;
}

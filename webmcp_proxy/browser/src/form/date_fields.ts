// Which fields take a date, and in which order they show it.

import { captionOf } from "../page/text";
import { all, ancestry, attribute, matches, namesOf, previousOf, tagOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { date } from "../../../words.json";
import { formatFromHint } from "./dates";
import { type Control, CONTROLS } from "./form";
import { labelOf } from "./labels";
import { DATE_SECTION, firstValueOf, ownAttribute } from "./widgets";

const DATE_WORD = anyOf(date);
const NAMED_AS_PICKER = /date-?(pick|editor|input)|calendar|flatpickr|pikaday/;
const NAMED_AS_OTHER_PICKER = /(time|month|year|week|range|colou?r)(-?(pick|select)|\b)/;

const hintedFormatOf = (control: Control) =>
  formatFromHint(attribute(control, "data-date-format")) ??
  formatFromHint(ownAttribute(control, "placeholder"));

export function isDateBox(control: Control): boolean {
  if (control.type != "text") return false;
  // A read-only box that comes with a date in it may be there only to show that date.
  const isOnlyShown = firstValueOf(control) != "" && control.readOnly;
  if (hintedFormatOf(control) && !isOnlyShown) return true;

  // A picker may hide the box that it was given, and show another after it.
  const hiddenBefore = [previousOf(control) ?? []]
    .flat()
    .filter((each) => matches(each, "input[type=hidden]"));
  const namesAround = (pattern: RegExp) =>
    [...ancestry(control, 4), ...hiddenBefore].some(
      (each) =>
        pattern.test(`${tagOf(each)} ${namesOf(each)}`) &&
        all(`:is(${CONTROLS}):not([type=hidden])`, each).length < 2,
    );
  const words = () =>
    plain(`${labelOf(control)} ${control.name} ${ownAttribute(control, "placeholder")}`);
  if (namesAround(NAMED_AS_PICKER)) {
    return (
      DATE_WORD.test(words()) ||
      !(NAMED_AS_OTHER_PICKER.test(words()) || namesAround(/-(time|month|year|week)\b/))
    );
  }
  const opensSomething =
    (control.readOnly && !isOnlyShown && !matches(control, "[role=combobox]")) ||
    matches(control, "[aria-haspopup=dialog],[aria-haspopup=grid]") ||
    namesAround(/picker/);
  return opensSomething && DATE_WORD.test(words());
}

/** A button with a label of its own, which shows a date and opens a calendar. */
export function isDateButton(button: Control): boolean {
  const isLabelled = (button.labels?.length ?? 0) > 0;
  const words = plain(`${labelOf(button)} ${captionOf(button)} ${namesOf(button)}`);
  return isLabelled && DATE_WORD.test(words);
}

export const sectionsOf = (face: HTMLElement): HTMLElement[] => all(DATE_SECTION, face);

/** Whether a section holds the day, the month or the year. */
export function unitOf(section: HTMLElement): "D" | "M" | "Y" {
  const most = Number(attribute(section, "aria-valuemax"));
  if (most == 12) return "M";
  return most <= 31 ? "D" : "Y";
}

/** How a field wants a date to be typed, such as "D/M/Y", if it says so. */
export function dateFormatOf(face: Control): string | undefined {
  const sections = sectionsOf(face);
  if (sections.length == 0) return matches(face, "input") ? hintedFormatOf(face) : undefined;
  const separator = face.textContent.match(/[-./]/)?.[0] ?? "/";
  return sections.length == 3 ? sections.map(unitOf).join(separator) : undefined;
}

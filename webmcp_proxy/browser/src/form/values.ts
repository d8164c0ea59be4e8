// What a field shows now, what it lets a person choose, and whether it holds a given value.

import { captionOf, linesOf, tidy } from "../page/text";
import { isShown } from "../page/visibility";
import { all, ancestry, attribute, closest, matches, namesOf, nextNodeOf } from "../platform/dom";
import { unique } from "../platform/collections";
import { choiceFor, distinctLabels } from "./choices";
import { sectionsOf } from "./date_fields";
import { formatDay, parseDay, showsDay } from "./dates";
import type { Control } from "./form";
import { labelOf } from "./labels";
import type { Field, Value } from "./model";
import { isRowOfStars, ratingOf } from "./roleless";
import { meansTheSame } from "./same_text";
import { firstValueOf, wrappersOf } from "./widgets";
import { codeModelOf, editableIn, isChecked, isDisabled, isPrompt, listboxesOf } from "./widgets";
import { OPTION, type Option, optionOf, ownAttribute, takesTyping, textsShownBy } from "./widgets";

export type { Value } from "./model";

const SLOTS = /^[^\p{L}]*__[^\p{L}]*$/u;

export const isEmpty = (value: unknown): boolean =>
  value === undefined || value === false || !String(value).trim();

export const textsOf = (value: Value): string[] => [value].flat().map(String).filter(Boolean);

/** The languages in which the page may write a month. */
export function languages(): string[] {
  const declared = attribute(document.documentElement, "lang").replace("_", "-");
  return [/^[a-z]{2,3}(-[a-z]{2})?$/i.test(declared) ? declared : "en", navigator.language];
}

/** True for the entry of a <select> that stands for no choice. */
export const isBlank = (option: HTMLOptionElement): boolean =>
  option.value == "" ||
  (option == closest(option, "select")?.firstElementChild && isPrompt(option.label));

/**
 * The labels of each drawn list when we first met it. A list that had none is filled only when it
 * opens, and what it keeps after that may be a filtered part.
 */
const firstLabels = new WeakMap<Element, string[]>();

/** Every choice of a field, also the disabled ones. */
function allOptionsOf({ kind, controls, widget }: Field): Option[] {
  const [{ options }] = controls;
  if (kind == "list") return distinctLabels(optionsOfDrawnList(widget!));
  if (!options) {
    const toggles = controls.map(optionOfToggle);
    // Among radios with values, one with neither words nor a value stands for no choice.
    const hasValues = toggles.some(({ value }) => value);
    return distinctLabels(toggles.filter(({ label, value }) => label || value || !hasValues));
  }
  // A widget may take an option's text for markup.
  const wordsOf = (label: string) => tidy(widget ? label.replace(/<\/?[a-z][^<>]*>/g, "") : label);
  return distinctLabels(
    [...options]
      .filter((option) => !isBlank(option))
      .map((element) => ({
        label: wordsOf(element.label),
        value: element.value,
        group: (element.parentElement as Partial<HTMLOptGroupElement>).label,
        element,
      })),
  );
}

function optionsOfDrawnList(widget: HTMLElement): Option[] {
  if (firstLabels.get(widget)?.length === 0) return [];
  const elements = unique(listboxesOf(widget).flatMap((list) => all(OPTION, list)));
  if (!firstLabels.has(widget)) {
    // A long list may draw only the options in view, and places each of them by hand.
    const isPartial = (option: HTMLElement) =>
      isShown(option) || option.style.position == "absolute";
    const isWhole = !takesTyping(widget) && !elements.some(isPartial);
    firstLabels.set(widget, isWhole ? elements.map((each) => optionOf(each).label) : []);
    if (!isWhole) return [];
  }
  return elements.map(optionOf).filter(({ label }) => !isPrompt(label));
}

function optionOfToggle(element: Control): Option {
  const textAfter = () => {
    const next = nextNodeOf(element);
    return next instanceof Text ? tidy(next.data) : "";
  };
  const label = labelOf(element) || captionOf(element) || textAfter();
  return {
    label,
    value: ownAttribute(element, "value") || attribute(element, "data-value"),
    element,
  };
}

export const optionsOf = (field: Field): Option[] =>
  allOptionsOf(field).filter(({ element }) => !isDisabled(element));

/** The choices that the agent may make, as far as they are known before a list is opened. */
export function allowedOptionsOf(field: Field): Option[] {
  const { widget, param } = field;
  const options = optionsOf(field);
  if (widget) {
    // A widget that fetches its options keeps only the chosen ones in its <select>.
    const isWhole = () => options.some(({ element }) => !matches(element, ":checked"));
    if (!firstLabels.has(widget))
      firstLabels.set(widget, isWhole() ? options.map(({ label }) => label) : []);
    const places = new Map(firstLabels.get(widget)!.map((label, at) => [label, at]));
    if (places.size == 0) return [];
    // Another moves the chosen options to the end, which is no new meaning.
    const placeOf = ({ label }: Option) => places.get(label) ?? places.size;
    options.sort((one, other) => placeOf(one) - placeOf(other));
  }
  const allowed = param?.enum;
  return allowed
    ? options.filter(({ label, value }) => allowed.includes(value) || allowed.includes(label))
    : options;
}

/** Whether a field takes several choices. Many a drawn list says so only when it is open. */
export function isMultiple(field: Field): boolean {
  const { kind, controls, widget } = field;
  if (kind != "list") return kind == "choices";
  const lists = optionsOf(field).length > 0 ? listboxesOf(widget!) : [];
  const saysSo = (each: HTMLElement) =>
    matches(each, "[multiple],[aria-multiselectable=true]") ||
    /-multi(ple)?(?![\w-])/.test(namesOf(each));
  return (
    [controls[0], ...wrappersOf(widget!), ...ancestry(widget!, 5)].some(saysSo) ||
    lists.some((list) => ancestry(list, 5).some(saysSo))
  );
}

/** What the person sees in the field. A choice is given by its words. */
export function valueOf(field: Field): Value {
  const { kind, controls, widget } = field;
  const [control] = controls;
  const chosen = () =>
    allOptionsOf(field)
      .filter(({ element }) =>
        control.options ? matches(element, ":checked") : isChecked(element as Control),
      )
      .map(({ label }) => label);
  switch (kind) {
    case "boolean":
      return isChecked(control);
    case "choice":
      // The browser chooses a <select>'s first option, though its widget may show no choice.
      if (widget && isChosenByDefault(control) && shownIn(widget).length == 0) return "";
      // A row of stars checks every one up to the chosen.
      return chosen().at(-1) ?? "";
    case "choices":
      return chosen();
    case "texts":
      return controls.map((each) => each.value).filter(Boolean);
    case "editor":
      return editorTextOf(widget!);
    case "list": {
      const texts = shownIn(widget!);
      return texts.length > 1 || isMultiple(field) ? texts : (texts[0] ?? "");
    }
    default:
      if (widget && !matches(widget, "input")) return drawnValueOf(widget, control);
      return textIn((widget as Control | undefined) ?? control);
  }
}

const isChosenByDefault = ({ options }: Control) =>
  options?.selectedIndex == 0 && !options[0]!.defaultSelected;

/** A mask that shows only its empty places holds nothing. */
const textIn = (box: Control) =>
  box.value == firstValueOf(box) && SLOTS.test(box.value) ? "" : box.value;

/** The choices that a drawn list shows. */
export function shownIn(widget: HTMLElement): string[] {
  const texts = textsShownBy(widget).map(({ text }) => text);
  const typed = matches(widget, "input,textarea") ? (widget as Control).value.trim() : "";
  return texts.length == 0 && typed ? [typed] : texts;
}

function editorTextOf(widget: HTMLElement): string {
  const model = codeModelOf(widget);
  if (model) return model.getValue();
  const isText = (part: Element) =>
    isShown(part) &&
    !/placeholder/.test(matches(part, "[contenteditable=false]") ? namesOf(part) : "");
  return linesOf(editableIn(widget) ?? widget, { isRead: isText })
    .map(({ text }) => text)
    .join("\n");
}

/** The value of a slider, of stars, of a date in sections, or of a button that shows a date. */
function drawnValueOf(widget: HTMLElement, control: Control): string {
  if (matches(widget, "[role=slider]")) return attribute(widget, "aria-valuenow");
  if (isRowOfStars(widget)) return String(ratingOf(widget) || "");
  const text = sectionsOf(widget).length > 0 ? widget.textContent : captionOf(widget);
  return /\d/.test(text)
    ? tidy(text.replace(/\p{Cf}/gu, ""))
    : control == widget
      ? ""
      : control.value;
}

/** The text to type. A date goes in the order that its field shows. */
export function asTyped({ date }: Field, value: Value): string {
  const day = date?.format && parseDay(String(value));
  return day ? formatDay(day, date.format!) : String(value);
}

export function holds(field: Field, value: Value): boolean {
  const held = valueOf(field);
  const [given, kept] = [textsOf(value), textsOf(held)];
  const day = /^(text|list)$/.test(field.kind) && parseDay(String(value));
  if (day) return showsDay(String(held), day, languages(), field.date?.format);
  switch (field.kind) {
    case "boolean":
      return held == value;
    case "choice":
    case "choices":
    case "list": {
      const options = optionsOf(field);
      const shown = kept.map((label) => ({ label, value: label }));
      const wanted = new Set(
        given
          .filter((each) => !meansNoChoice(field, each))
          .map((each) => (choiceFor(options, each) ?? choiceFor(shown, each))?.label ?? each),
      );
      return wanted.size == kept.length && kept.every((each) => wanted.has(each));
    }
    case "texts":
      return (
        given.length == kept.length && given.every((each, at) => meansTheSame(each, kept[at]!))
      );
    default:
      return meansTheSame(String(value), String(held));
  }
}

/** True for the words or the value of a blank entry, such as "All categories". */
export function meansNoChoice({ controls: [{ options }] }: Field, text: string): boolean {
  const blanks = [...(options ?? [])].filter(isBlank);
  return blanks.some(
    ({ label, value }) => tidy(label).toLowerCase() == text.toLowerCase() || value == text,
  );
}

/** The format that a text field's mask announces, such as "(999) 999-9999". */
export function maskOf(control: Control): string | undefined {
  const configured = (control as { inputmask?: { opts?: { mask?: unknown } } }).inputmask?.opts
    ?.mask;
  const candidates = [
    ...["data-inputmask-mask", "data-mask", "data-maska", "mask"].map((name) =>
      ownAttribute(control, name),
    ),
    /mask['"]?\s*:\s*['"]([^'"]+)/.exec(attribute(control, "data-inputmask"))?.[1],
    configured,
    ...[attribute(control, "placeholder"), firstValueOf(control)].filter((each) =>
      SLOTS.test(each),
    ),
  ];
  return candidates.find(
    (each): each is string =>
      typeof each == "string" && each.length <= 40 && /[09#_*]{2}/.test(each),
  );
}

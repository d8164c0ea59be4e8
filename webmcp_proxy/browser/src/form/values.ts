// A field's value as a call gives it, and whether the page still holds what was meant.

import { textOf, tidy } from "../page/text";
import { ancestry, matches } from "../platform/dom";
import type { Field } from "./fields";
import { labelOf } from "./labels";
import { editableIn, listsOf, type Option, optionsIn } from "./widgets";

export type Value = string | number | boolean | string[];

export const isEmpty = (value: unknown): boolean =>
  value === undefined || value === false || !String(value).trim();

export function optionsOf({ kind, controls, widget }: Field): Option[] {
  if (kind == "list") return optionsIn(listsOf(widget!));
  const [{ options }] = controls;
  return (options ? [...options] : controls)
    .filter((element) => !matches(element, ":disabled"))
    .map((element) => ({
      value: element.value,
      label: tidy(options ? (element as HTMLOptionElement).label : labelOf(element)),
      element,
    }));
}

/** An agent may give what a person would read in place of the value. */
export const optionFor = (options: Option[], wanted: string): Option | undefined =>
  options.find(({ value }) => value == wanted) ??
  options.find(({ label }) => label.toLowerCase() == wanted.trim().toLowerCase());

export function valueOf(field: Field): Value {
  const { kind, controls, widget } = field;
  const [control] = controls;
  const chosen = () =>
    optionsOf(field)
      .filter(({ element }) => matches(element, ":checked"))
      .map(({ value }) => value);
  switch (kind) {
    case "boolean":
      return control.checked;
    case "choice":
      return chosen()[0] ?? "";
    case "choices":
      return chosen();
    case "texts":
      return controls.map((each) => each.value).filter(Boolean);
    case "editor":
      return textOf(editableIn(widget!) ?? widget!);
    default:
      return control.value ?? "";
  }
}

/** The text to type: a date goes in the order that its field shows. */
export function asTyped({ dateFormat }: Field, value: Value): string {
  const [, Y, M, D] = /^(\d{4})-(\d\d)-(\d\d)$/.exec(String(value)) ?? [];
  const parts: Record<string, string | undefined> = { Y, M, D };
  return dateFormat && Y ? dateFormat.replace(/[YMD]/g, (part) => parts[part]!) : String(value);
}

/** `picked` is the option that was chosen from a list, whose text then stands for the value. */
export function holds(field: Field, value: Value, picked?: Option): boolean {
  const held = valueOf(field);
  if (picked) {
    const around = ancestry(field.widget ?? field.controls[0], 3).at(-1)!;
    return (
      [picked.value, picked.label].includes(String(held)) || textOf(around).includes(picked.label)
    );
  }
  const given = [value].flat().map(String);
  const kept = [held].flat().map(String);
  switch (field.kind) {
    case "boolean":
      return held == value;
    case "choice":
    case "choices": {
      const options = optionsOf(field);
      const wanted = given.map((each) => optionFor(options, each)?.value ?? each);
      return [...new Set(wanted)].sort().join("\n") == [...new Set(kept)].sort().join("\n");
    }
    case "texts":
      return given.filter(Boolean).every((each, at) => meansTheSame(each, kept[at] ?? ""));
    default:
      return meansTheSame(asTyped(field, value), String(held));
  }
}

/** A mask may add punctuation and change case, but it must neither cut nor shift anything. */
export function meansTheSame(given: string, held: string): boolean {
  if (tidy(given) == tidy(held)) return true;
  const [wanted, kept] = [amountIn(given, "."), amountIn(held)];
  if (wanted && kept && (wanted.isExact || kept.isExact)) return wanted.amount == kept.amount;

  const letters = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  // In a number or a code, separators are a matter of style. In other text, only blanks are.
  const isCode = /^[^@]*\d[^@]*$/.test(given) && given.length < 40;
  const needed = given.toLowerCase().replace(isCode ? /[\s().,/-]/g : /\s/g, "");
  let at = 0;
  for (const unit of held.toLowerCase().split("")) if (unit == needed[at]) at++;
  return at == needed.length && letters(given) == letters(held);
}

/** `isExact`: it has a sign or decimals, so its punctuation is part of its meaning. */
function amountIn(
  text: string,
  decimalMark?: string,
): { amount: number; isExact: boolean } | undefined {
  const found =
    text.length < 40 && /^[^\p{L}\d-]*(-?\d[\d\s.,']*?)(?:([.,])(\d+))?[^\p{L}\d]*$/u.exec(text);
  if (!found) return undefined;
  const [, whole = "", point = "", fraction = ""] = found;
  // Three digits after a mark may be thousands, and a mark that repeats is a separator.
  const hasDecimals =
    !!point &&
    !whole.includes(point) &&
    (point == decimalMark || fraction.length != 3 || /^-?0$/.test(whole));
  const digits = whole.replace(/[^\d-]/g, "");
  return {
    amount: Number(digits + (hasDecimals ? "." : "") + fraction),
    isExact: hasDecimals || digits.startsWith("-"),
  };
}

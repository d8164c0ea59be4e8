// Checking a call's input against the fields, without touching the page.

import { cut } from "../page/text";
import type { Field } from "./fields";
import type { Control } from "./form";
import { asTyped, isEmpty, optionFor, optionsOf, type Value } from "./values";
import type { Option } from "./widgets";

/** The reason for each parameter that is refused. */
export type Faults = Map<string, string>;

const TYPES = { boolean: "boolean", number: "number", choices: "array", texts: "array" };

const typeOf = ({ kind }: Field) => (kind in TYPES ? TYPES[kind as keyof typeof TYPES] : "string");

/** As Chromium does for a form's own tool: "7" is a number, and 7 is a text. */
export function coerced(field: Field | undefined, value: unknown): unknown {
  if (!field || typeof value == "object") return value;
  const text = String(value);
  switch (typeOf(field)) {
    case "boolean":
      return /^(true|false)$/.test(text) ? text == "true" : value;
    case "number":
      return text.trim() && Number.isFinite(Number(text)) ? Number(text) : value;
    case "array":
      return [text];
    default:
      return text;
  }
}

export const oneOf = (options: Pick<Option, "value">[]): string =>
  cut("must be one of: " + options.flatMap(({ value }) => value || []).join(", "));

export function faultOf(field: Field, value: unknown): string | undefined {
  const type = typeOf(field);
  const isList = Array.isArray(value) && value.every((each) => typeof each == "string");
  if ((isList ? "array" : typeof value) != type) return "must be of type " + type;
  if (isEmpty(value)) return field.isRequired ? "required" : undefined;

  const { kind, controls, param } = field;
  const texts = [value as Value].flat().map(String);
  if (param?.enum && texts.some((text) => !param.enum!.includes(text))) {
    return oneOf(param.enum.map((each) => ({ value: each })));
  }
  if (kind == "choice" || kind == "choices") {
    const options = optionsOf(field);
    return texts.every((text) => optionFor(options, text)) ? undefined : oneOf(options);
  }
  if (kind == "boolean" || kind == "editor" || kind == "list") return undefined;
  if (texts.length > controls.length) return `at most ${controls.length} values`;
  if ((field.dateFormat || param?.format == "date") && !isDate(texts[0]!)) {
    return "must be a date, written as YYYY-MM-DD";
  }
  return texts.map((text, at) => faultOfText(controls[at]!, asTyped(field, text))).find(Boolean);
}

const isDate = (text: string) => new Date(text).toJSON()?.slice(0, 10) == text;

function faultOfText(control: Control, text: string): string | undefined {
  const { type, minLength, maxLength } = control;
  if (/[\r\n]/.test(text) && type != "textarea") return "must be one line";
  if (maxLength >= 0 && text.length > maxLength) return `at most ${maxLength} characters`;
  if (text && text.length < minLength) return `at least ${minLength} characters`;
  // A copy gives the browser's own verdict, and the page sees nothing of it.
  const copy = control.cloneNode() as Control;
  copy.value = text;
  const isAltered = /range|color/.test(type) ? copy.value != text.toLowerCase() : !copy.value;
  return text.trim() && isAltered ? `not a valid ${type}` : copy.validationMessage || undefined;
}

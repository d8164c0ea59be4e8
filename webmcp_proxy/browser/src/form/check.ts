// Checking a call's input against the fields, without touching the page.

import { matches } from "../platform/dom";
import { choiceFor, missOf } from "./choices";
import { parseDay } from "./dates";
import type { Control } from "./form";
import type { Field, Value } from "./model";
import { boundsOf } from "./schema";
import {
  allowedOptionsOf,
  asTyped,
  isEmpty,
  isMultiple,
  maskOf,
  meansNoChoice,
  textsOf,
} from "./values";

export type { Faults } from "./model";

function typeOf(field: Field): string {
  if (field.kind == "boolean" || field.kind == "number") return field.kind;
  return field.kind == "texts" || isMultiple(field) ? "array" : "string";
}

/** As Chromium does for a form's own tool: "7" is a number, and 7 is a text. */
export function coerced(field: Field, value: unknown): unknown {
  if (Array.isArray(value))
    return value.map((each) => (typeof each == "number" ? String(each) : each));
  if (typeof value == "object") return value;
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

export function faultOf(field: Field, value: unknown): string | undefined {
  const { kind, controls, param, widget } = field;
  const isList = Array.isArray(value) && value.every((each) => typeof each == "string");
  // A drawn list may take several choices without saying so.
  const fits = (isList ? "array" : typeof value) == typeOf(field) || (isList && kind == "list");
  if (!fits) return "must be of type " + typeOf(field);
  if (isEmpty(value)) return field.isRequired ? "required" : undefined;

  const texts = textsOf(value as Value);
  if (/choice|list/.test(kind)) return faultOfChoices(field, texts);
  const unlisted = texts.find((text) => param?.enum && !param.enum.includes(text));
  if (unlisted)
    return missOf(
      param!.enum!.map((label) => ({ label })),
      unlisted,
    );
  if (kind == "boolean" || kind == "editor") return undefined;
  if ([value].flat().length > controls.length) return `at most ${controls.length} values`;
  // A box with a calendar may take more than a day, such as a time too.
  const needsDay =
    field.date?.format ||
    param?.format == "date" ||
    (field.date && !matches(widget ?? controls[0], "input:read-write"));
  if (needsDay && !parseDay(texts[0]!)) return "must be a date, written as YYYY-MM-DD";
  if (field.date) return undefined;
  const { minimum = -Infinity, maximum = Infinity } = kind == "number" ? boundsOf(field) : {};
  if (kind == "number" && !matches(controls[0], "[type=number],[type=range]")) {
    if (Number(value) < minimum) return `at least ${minimum}`;
    return Number(value) > maximum ? `at most ${maximum}` : undefined;
  }
  if (widget && kind == "number") return undefined;
  return texts.map((text, at) => faultOfText(controls[at]!, asTyped(field, text))).find(Boolean);
}

function faultOfChoices(field: Field, texts: string[]): string | undefined {
  const allowed = field.param?.enum;
  const known = allowedOptionsOf(field);
  // Only opening a drawn list shows all that it offers.
  if (field.widget && !allowed) return undefined;
  const options =
    known.length == 0 && field.widget ? allowed!.map((label) => ({ label, value: label })) : known;
  const missed = texts.find((text) => !choiceFor(options, text));
  if (missed === undefined) return undefined;
  if (!meansNoChoice(field, missed))
    return options.length > 0 ? missOf(options, missed) : "the list has no choices yet";
  return field.isRequired ? "required" : undefined;
}

function faultOfText(control: Control, text: string): string | undefined {
  const { type, minLength, maxLength } = control;
  if (/[\r\n]/.test(text) && type != "textarea") return "must be one line";
  if (maxLength >= 0 && text.length > maxLength) return `at most ${maxLength} characters`;
  if (text && text.length < minLength) return `at least ${minLength} characters`;
  // A copy gives the browser's own verdict, and the page sees nothing of it.
  const copy = control.cloneNode() as Control;
  copy.value = text;
  const isAltered = /range|color/.test(type) ? copy.value != text.toLowerCase() : !copy.value;
  if (text.trim() && isAltered) return `not a valid ${type}`;
  // A mask adds the punctuation that the pattern asks for, so the filled field is judged later.
  return copy.validity.patternMismatch && maskOf(control)
    ? undefined
    : copy.validationMessage || undefined;
}

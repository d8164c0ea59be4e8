// The JSON Schema of a tool's input. authoring/checking predicts it, and one table tests both.

import { attribute } from "../platform/dom";
import { safely } from "../platform/scope";
import type { Field } from "./fields";
import type { Control } from "./form";
import { optionsOf } from "./values";

const DATE = "\\d{4}-\\d\\d-\\d\\d";
const TIME = "\\d\\d:\\d\\d(:\\d\\d)?";
const FORMATS: Record<string, string> = { email: "email", url: "uri", date: "date" };
// JSON Schema's own formats for these need a time zone, or do not exist.
const PATTERNS: Record<string, string> = {
  time: TIME,
  "datetime-local": `${DATE}T${TIME}`,
  month: "\\d{4}-\\d\\d",
  week: "\\d{4}-W\\d\\d",
  color: "#[0-9a-fA-F]{6}",
};

export function inputSchema(fields: Field[]): object {
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
    required: fields.filter((field) => field.isRequired).map((field) => field.name),
    additionalProperties: false,
  };
}

/** For a form that a script builds only when it is opened, the rule is all that we know. */
export function schemaFromRule({ params }: Rule): object {
  const named = params.flatMap((param) =>
    (param.as ?? param.name) ? { ...param, as: param.as ?? param.name } : [],
  );
  const properties = named.map((param) => [
    param.as,
    { type: "string", description: param.description, enum: param.enum, format: param.format },
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: named.filter((param) => param.required).map((param) => param.as),
  };
}

function propertyOf(field: Field): object {
  const { controls, param, label } = field;
  const byHand = attribute(controls[0], "toolparamdescription");
  return { ...typeOf(field), description: byHand || param?.description || label || undefined };
}

function typeOf(field: Field): object {
  const { controls, param } = field;
  const [control] = controls;
  const bound = (name: string) => {
    const number = parseFloat(attribute(control, name));
    return Number.isFinite(number) ? number : undefined;
  };
  switch (field.kind) {
    case "boolean":
      return { type: "boolean" };
    case "number":
      return { type: "number", minimum: bound("min"), maximum: bound("max") };
    case "choice":
    case "list":
      return choiceOf(field);
    case "choices":
      return { type: "array", items: choiceOf(field) };
    case "texts":
      return { type: "array", items: textOf(control, field), maxItems: controls.length };
    case "editor":
      return { type: "string", enum: param?.enum };
    case "text":
      return textOf(control, field);
  }
}

function choiceOf(field: Field): object {
  const allowed = field.param?.enum;
  const options = optionsOf(field).filter(({ value }) =>
    allowed ? allowed.includes(value) : value || !field.isRequired,
  );
  // Such a list is filled when it is opened, or when an earlier field is.
  if (!options.some(({ value }) => value)) return { type: "string", enum: allowed };
  return {
    type: "string",
    enum: options.map(({ value }) => value),
    anyOf: options.map(({ value, label }) => ({ const: value, title: label || value })),
  };
}

function textOf(control: Control, { param, dateFormat }: Field): object {
  if (dateFormat) return { type: "string", format: "date" };
  const { type, minLength, maxLength } = control;
  // A browser ignores a pattern that does not compile.
  const isValid = control.pattern && safely(() => RegExp(control.pattern, "v"));
  const pattern = PATTERNS[type] ?? (isValid && `(?:${control.pattern})`);
  return {
    type: "string",
    enum: param?.enum,
    format: param?.format ?? (control.multiple ? undefined : FORMATS[type]),
    pattern: pattern ? `^${pattern}$` : undefined,
    minLength: minLength > 0 ? minLength : undefined,
    maxLength: maxLength >= 0 ? maxLength : undefined,
  };
}

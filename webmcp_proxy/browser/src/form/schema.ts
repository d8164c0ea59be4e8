// The JSON Schema of a tool's input. A model pays for each character on each turn.

import { cut } from "../page/text";
import { attribute } from "../platform/dom";
import { safely } from "../platform/scope";
import { plain } from "../platform/words";
import type { Control } from "./form";
import type { Field } from "./model";
import { safeName } from "./names";
import { isRowOfStars, starsOf } from "./roleless";
import { allowedOptionsOf, isMultiple, maskOf } from "./values";

const LONGEST_ENUM = 800; // Characters. The fifty states fit, and the world's countries do not.
const LONGEST_BRIEF_ENUM = 150;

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

interface Property {
  type: string;
  description?: string;
  items?: Property;
  enum?: string[];
  format?: string;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
}

function objectOf(properties: [string, Property][], required: string[]): object {
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? required : undefined,
  };
}

export const inputSchema = (fields: Field[]): object =>
  objectOf(
    fields.map((field) => [field.name, propertyOf(field)]),
    fields.filter(({ isRequired }) => isRequired).map(({ name }) => name),
  );

/** For a form that a script builds only when it is opened, the rule is all that we know. */
export function schemaFromRule({ params }: Rule): object {
  const named = params
    .map((param) => ({ ...param, name: safeName(param.as ?? param.name ?? "") }))
    .filter(({ name }) => name);
  return objectOf(
    named.map((param) => [
      param.name,
      { type: "string", description: param.description, enum: param.enum, format: param.format },
    ]),
    named.filter(({ required }) => required).map(({ name }) => name),
  );
}

/** One short line for each parameter, such as `size: "required; one of: S | M; Shirt size"`. */
export function briefSchema(fields: Field[]): Record<string, string> {
  return Object.fromEntries(
    fields.map((field) => {
      const property = propertyOf(field);
      const { type, items, description } = property;
      const { enum: choices, format, pattern } = items ?? property;
      const facts = [
        field.isRequired && "required",
        type != "string" && type,
        format ?? (pattern && `pattern ${pattern}`),
        choices && cut(`${items ? "any" : "one"} of: ${choices.join(" | ")}`, LONGEST_BRIEF_ENUM),
        description && cut(description, 80),
      ];
      return [field.name, facts.filter(Boolean).join("; ") || "string"];
    }),
  );
}

function propertyOf(field: Field): Property {
  const { controls, param, label, name } = field;
  const { description: hint, ...type } = typeOf(field);
  const labelIfNew = plain(label) == plain(name) ? "" : label;
  const meaning =
    attribute(controls[0], "toolparamdescription") || param?.description || labelIfNew;
  const description = hint && meaning ? `${meaning.replace(/\.$/, "")}. ${hint}` : hint || meaning;
  return { ...type, description: description || undefined };
}

function typeOf(field: Field): Property {
  const { controls, param } = field;
  const [control] = controls;
  switch (field.kind) {
    case "boolean":
      return { type: "boolean" };
    case "number":
      return { type: "number", ...boundsOf(field) };
    case "choice":
    case "choices":
    case "list": {
      const { description, ...choice } = choiceOf(field);
      return { ...(isMultiple(field) ? { type: "array", items: choice } : choice), description };
    }
    case "texts": {
      const { description, ...items } = textOf(control, field);
      return { type: "array", items, maxItems: controls.length, description };
    }
    case "editor":
      return { type: "string", enum: param?.enum };
    case "text":
      return textOf(control, field);
  }
}

export function boundsOf({ controls, widget }: Field): Pick<Property, "minimum" | "maximum"> {
  if (widget && isRowOfStars(widget)) return { minimum: 1, maximum: starsOf(widget).length };
  const bound = (name: string) => {
    const face = widget ?? controls[0];
    const number = parseFloat(attribute(face, name) || attribute(face, "aria-value" + name));
    return Math.abs(number) < Number.MAX_SAFE_INTEGER ? number : undefined;
  };
  return { minimum: bound("min"), maximum: bound("max") };
}

function choiceOf(field: Field): Property {
  const labels = allowedOptionsOf(field).map(({ label }) => label);
  // Such a list is filled when it is opened, or when an earlier field is.
  if (labels.length == 0) return { type: "string", enum: field.param?.enum };
  if (JSON.stringify(labels).length <= LONGEST_ENUM || labels.length <= 12)
    return { type: "string", enum: labels };
  const example = JSON.stringify(cut(labels[Math.floor(labels.length / 2)]!, 60));
  return { type: "string", description: `One of a long list, such as ${example}` };
}

function textOf(control: Control, { param, date }: Field): Property {
  if (date) return { type: "string", format: "date" };
  const { type, minLength, maxLength } = control;
  // A browser ignores a pattern that does not compile.
  const isValid = control.pattern && safely(() => RegExp(control.pattern, "v"));
  const pattern = PATTERNS[type] ?? (isValid && `(?:${control.pattern})`);
  const mask = maskOf(control);
  return {
    type: "string",
    enum: param?.enum,
    format: param?.format ?? (control.multiple ? undefined : FORMATS[type]),
    pattern: pattern ? `^${pattern}$` : undefined,
    minLength: minLength > 0 ? minLength : undefined,
    maxLength: maxLength >= 0 ? maxLength : undefined,
    description: mask && `Format: ${mask}`,
  };
}

// A form's tool, as it is registered.

import { type Forward, forwardOf, whoPresses } from "./form/buttons";
import { fieldsOf, offered } from "./form/fields";
import type { Form } from "./form/form";
import { personsPart } from "./form/left_to_person";
import { inputSchema, schemaFromRule } from "./form/schema";
import { isRead } from "./form/search";

const STEP = "More steps follow this one.";

export function describe(rule: Rule, form?: Form): ToolDescription {
  const { name, title, mode } = rule;
  const allFields = form ? fieldsOf(form) : [];
  const fields = offered(allFields);
  const sends = mode != "draft";
  const reads = sends && (form ? isRead(form) : !!rule.readOnly);
  const forward: Forward = form ? forwardOf(form) : { candidates: [] };
  const toAdd = form && sends ? personsPart(form, allFields) : [];
  // The agent presses Next by itself, but that says nothing of the last step.
  const weSend =
    whoPresses(rule, { ...forward, isStep: false }) == "script" &&
    (mode != "auto" || !toAdd.length);
  const sentence = !sends
    ? ""
    : forward.isStep && !toAdd.length
      ? STEP
      : personsSentence(toAdd, !weSend);
  return {
    name,
    title,
    description: `${rule.description} ${sentence}`.trim(),
    inputSchema: rule.open && !fields.length ? schemaFromRule(rule) : inputSchema(fields),
    annotations: {
      readOnlyHint: reads,
      consequentialHint: weSend && !reads,
      untrustedContentHint: sends,
    },
  };
}

function personsSentence(toAdd: string[], sendsIt: boolean): string {
  const tasks = [toAdd.length > 0 && `adds ${toAdd.join(", ")}`, sendsIt && "sends it"];
  const list = tasks.filter(Boolean).join(" and ");
  return list && `The person then ${list}.`;
}

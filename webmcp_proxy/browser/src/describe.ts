// A form's tool, as it is registered.

import { fieldsOf, offered } from "./form/fields";
import type { Form } from "./form/form";
import { inputSchema, schemaFromRule } from "./form/schema";
import { isRead } from "./form/search";

export function describe(rule: Rule, form?: Form): ToolDescription {
  const { name, title, description, mode } = rule;
  const fields = form ? offered(fieldsOf(form)) : [];
  const sends = mode != "draft";
  const reads = sends && (form ? isRead(form) : !!rule.readOnly);
  return {
    name,
    title,
    description,
    inputSchema: rule.open && !fields[0] ? schemaFromRule(rule) : inputSchema(fields),
    annotations: {
      readOnlyHint: reads,
      consequentialHint: sends && !reads,
      untrustedContentHint: sends,
    },
  };
}

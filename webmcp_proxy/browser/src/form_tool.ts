// A form's tool, registered as the form stands now.

import { describe } from "./describe";
import type { Form } from "./form/form";
import { runCall } from "./form_result";
import { register } from "./platform/host";
import { type Scope, startTimer } from "./platform/scope";
import { toJson } from "./platform/storage";
import { settings } from "./settings";

/** A label that counts characters changes with each key, and still means the same. */
const meaningOf = (rule: Rule, tool: ToolDescription) =>
  settings.rules.indexOf(rule) +
  toJson(tool).replace(/"description":"([^"\\]|\\.)*"/g, (text) => text.replace(/\d+/g, ""));

export class FormTool {
  private registration?: Scope;
  private meaning = "";
  private openCalls = 0;

  /** `onIdle` is called when a call has answered, as the tool cannot change until then. */
  constructor(private onIdle: () => void) {}

  /** Without a rule, the tool goes. With no form, the rule's `open` will bring one. */
  update(rule?: Rule, form?: Form): void {
    if (this.openCalls) return; // Unregistering would cancel the call.
    const tool = rule && describe(rule, form);
    const meaning = tool ? meaningOf(rule, tool) : "";
    if (meaning == this.meaning) return;
    this.meaning = meaning;
    this.registration?.end();
    // It goes through JSON, so that a host sees no key without a value.
    this.registration =
      tool && register(JSON.parse(toJson(tool)), (...call) => this.execute(rule, ...call));
  }

  /** Chromium drops a tool when a form that shared its name goes. */
  registerAgain(): void {
    this.meaning = "again";
  }

  private async execute(rule: Rule, given: Input, signal?: AbortSignal): Promise<unknown> {
    // In `auto`, null stands for a parameter that is left out, as models often write it.
    const entries = Object.entries(given).filter(
      ([, value]) => value !== null || rule.mode != "auto",
    );
    this.openCalls++;
    try {
      return await runCall({ rule, input: Object.fromEntries(entries), signal });
    } finally {
      this.openCalls--;
      startTimer(this.onIdle);
    }
  }
}

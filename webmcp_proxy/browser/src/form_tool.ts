// A form's tool: registered as the form stands now, and running one call at a time.

import { type Call, refuse, run } from "./call";
import { describe } from "./describe";
import type { Form } from "./form/form";
import { register } from "./platform/host";
import { type Scope, startTimer } from "./platform/scope";
import { settings } from "./settings";

interface Running {
  call: Call;
  cancellation: AbortController;
  /** False if its host has no way to tell us that the agent gave up. */
  canBeCancelled: boolean;
  done: Promise<unknown>;
}

export class FormTool {
  private registration?: Scope;
  private registered = "";
  private running?: Running;

  /** `onIdle` is called when a call has answered, as the tool cannot change until then. */
  constructor(private onIdle: () => void) {}

  /** Without a rule, the tool goes. With no form, the rule's `open` will bring one. */
  update(rule?: Rule, form?: Form): void {
    if (this.running) return; // Unregistering would cancel the call.
    const tool = rule && describe(rule, form);
    const described = rule ? settings.rules.indexOf(rule) + JSON.stringify(tool) : "";
    if (described == this.registered) return;
    this.registered = described;
    this.registration?.end();
    // Through JSON, so that a host sees no key without a value.
    this.registration =
      tool && register(JSON.parse(JSON.stringify(tool)), (...call) => this.execute(rule, ...call));
  }

  /** Chromium drops a tool when a form that shared its name goes. */
  registerAgain(): void {
    this.registered = "again";
  }

  private async execute(rule: Rule, given: Input, signal?: AbortSignal): Promise<unknown> {
    while (this.running) {
      const { call, cancellation, canBeCancelled, done } = this.running;
      if (call.awaitsPerson && !canBeCancelled) cancellation.abort();
      if (!cancellation.signal.aborted) return refuse(rule, "Another call is running.");
      await done;
    }
    // In `auto`, null stands for a parameter that is left out, as models often write it.
    const entries = Object.entries(given).filter(
      ([, value]) => value !== null || rule.mode != "auto",
    );
    const cancellation = new AbortController();
    if (signal?.aborted) cancellation.abort();
    signal?.addEventListener("abort", () => cancellation.abort());
    const call = { rule, input: Object.fromEntries(entries), signal: cancellation.signal };
    const done = run(call).finally(() => {
      this.running = undefined;
      startTimer(this.onIdle);
    });
    this.running = { call, cancellation, canBeCancelled: !!signal, done };
    return done;
  }
}

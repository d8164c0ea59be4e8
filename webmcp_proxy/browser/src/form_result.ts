// How the tab's last call stands. A form's own tool answers with this, and so does `form_result`.

import { type Answer, answerOf, lostAnswer, refusal } from "./call/answer";
import { type Call, draft, fillAndWatch } from "./call/call";
import { type LastCall, loadCall, nextChange, ruleOf, THIS_FRAME } from "./call/last_call";
import { resumeWatch } from "./call/resume";
import { holdsInput, pathHash } from "./call/snapshot";
import { MESSAGES, RESULT_TOOL } from "./messages";
import { register } from "./platform/host";
import { clock, now, outsideAnyCall, Scope, sleep } from "./platform/scope";
import { settings } from "./settings";

const LONGEST_CALL_MS = 19_000; // Clients give up after 30 seconds, and we promise 20.
const POLL_MS = 100; // Another frame's changes are seen only in storage.

/** The call that is filling a form. It gives an answer only for a draft, or if it filled nothing. */
let filling: { tool: string; done: Promise<unknown> } | undefined;
let offer: Scope | undefined;

/** Takes up the last call on this page, also when the Back button brings the page out of its cache. */
export function followLastCall(): void {
  resumeWatch();
  new Scope().listen<PageTransitionEvent>(window, "pageshow", ({ persisted }) => {
    if (persisted) resumeWatch();
  });
}

/** It is there from the start, since some clients never renew their list of tools. */
export function offerResultTool(hasFormTool: boolean): void {
  const isNameTaken = [...settings.ruleNames, ...settings.tools.map(({ name }) => name)].includes(
    RESULT_TOOL,
  );
  if (offer || isNameTaken || !(hasFormTool || loadCall())) return;
  offer = register(
    {
      name: RESULT_TOOL,
      description: "Tells how the last form call stands. Sends nothing.",
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true, untrustedContentHint: true },
    },
    () => resultBy(now() + LONGEST_CALL_MS),
  );
}

/** Nothing that the page does in answer to our gestures may be tied to the call. */
const untied = <T>(action: () => Promise<T>) =>
  new Promise<T>((done) => outsideAnyCall(() => done(action())));

export async function runCall(call: Call): Promise<unknown> {
  const { name, mode } = call.rule;
  const deadline = now() + LONGEST_CALL_MS;
  // A search can be dropped, but a write that is under way must be followed to its end.
  const isWriting = () =>
    !!filling || (isUnderWay(loadCall()) && !loadCall()?.filling?.searchWords);
  if (isWriting()) await resultBy(deadline - LONGEST_CALL_MS / 2);
  if (isWriting()) return refusal(name, MESSAGES.running);

  const done = untied<unknown>(() => (mode == "draft" ? draft(call) : fillAndWatch(call))).finally(
    () => (filling = undefined),
  );
  filling = { tool: name, done };
  return resultBy(deadline);
}

const isUnderWay = (call?: LastCall) => !!call?.busyUntil && clock() < call.busyUntil;

/** Waits for a request that is under way, but never for a person or on a page that is about to go. */
async function resultBy(deadline: number): Promise<unknown> {
  const loading = (tool: string) => answerOf(tool, "loading", { message: MESSAGES.loading });
  if (filling) {
    const { tool, done } = filling;
    const early = await Promise.race([done, sleep(deadline - now()).then(() => loading(tool))]);
    if (early) return early;
  }
  for (;;) {
    const call = loadCall();
    if (!call) return answerOf(RESULT_TOOL, "unknown", { message: MESSAGES.noCall });
    if (!isUnderWay(call)) return call.pagesAnswer ?? standingAnswer(call);
    const isAboutToGo = call.departure && call.frame == THIS_FRAME;
    if (isAboutToGo || now() >= deadline) return loading(call.tool);
    await Promise.race([nextChange(), sleep(POLL_MS)]);
  }
}

function standingAnswer(call: LastCall): Answer {
  const { tool, answer, filling, busyUntil, frame } = call;
  if (busyUntil) return lostAnswer(tool, !!filling?.searchWords);
  if (answer.outcome != "waiting" || !filling || frame != THIS_FRAME) return answer;
  const rule = ruleOf(call);
  const isStillThere =
    rule && filling.path == pathHash() && holdsInput(rule, filling.form, filling.valuesBefore);
  return isStillThere ? answer : answerOf(tool, "unknown", { message: MESSAGES.inputGone });
}

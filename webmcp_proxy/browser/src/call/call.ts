// One call of a form's tool, from its input to a filled form. sending.ts takes it from there.

import type { Faults } from "../form/check";
import { fieldsOf, offered } from "../form/fields";
import { faultsAtFirstSight, fill } from "../form/fill";
import { findForm } from "../form/find";
import type { Form } from "../form/form";
import { openForm } from "../form/open";
import { isRead } from "../form/search";
import { searchesAsOneTypes } from "../form/send";
import { MESSAGES } from "../messages";
import { watchActivity } from "../page/activity";
import { beginReading } from "../page/page_lines";
import { isShown } from "../page/visibility";
import { outsideAnyCall, presentContext, Scope } from "../platform/scope";
import { report } from "../report";
import { closeLastResult } from "../result_tool";
import { refusal } from "./answer";
import { answerFromHistory, writeOf } from "./history";
import { refuseAny, Refused, stopIfCancelled } from "./refused";
import { askFor } from "./review";
import { searchWordsIn } from "../search/search_hits";
import { sendFilled } from "./sending";
import { pageBefore } from "./sight";
import { watchResults, watchSubmission } from "./submission";

export interface Call {
  readonly rule: Rule;
  readonly input: Input;
  readonly signal: AbortSignal;
  awaitsPerson?: boolean;
}

/** Nothing that the page does in answer to our gestures may be tied to the call. */
export function run(call: Call): Promise<unknown> {
  const insideTheCall = presentContext();
  return new Promise((done) => outsideAnyCall(() => done(takeSteps(call, insideTheCall))));
}

export function refuse({ name, mode }: Rule, reason: string | Faults): object {
  report(name, "error");
  return { ...refusal(name, reason), ...(mode == "draft" && { submitted: false, filled: [] }) };
}

async function takeSteps(call: Call, insideTheCall: typeof outsideAnyCall): Promise<unknown> {
  const { rule, input, signal } = call;
  const scope = new Scope();
  try {
    await closeLastResult();
    stopIfCancelled(signal);
    const write = writeOf(rule.name, input);
    const earlier = answerFromHistory(write);
    if (earlier) return earlier;

    const opened = await open(call);
    const reads = rule.mode != "draft" && isRead(opened);
    const reading = rule.mode != "draft" && beginReading();
    // A search may show its hits while it is filled.
    if (reads) await reading;
    stopIfCancelled(signal);
    refuseAny(faultsAtFirstSight(rule, input));
    const names = Object.keys(input);
    const early = reads
      ? {
          page: pageBefore(opened, names, searchWordsIn(input)),
          isFresh: watchResults(rule, scope),
          activity: searchesAsOneTypes(opened) ? watchActivity(scope) : undefined,
        }
      : undefined;

    refuseAny(await fill(rule, input, reads, reading));
    const form = findForm(rule);
    if (!form) throw new Refused(MESSAGES.notShown);
    if (rule.mode == "draft") return handOver(form, names);

    const watch = () => {
      const current = findForm(rule) ?? form;
      const before = early?.page ?? pageBefore(current, names);
      const submission = watchSubmission(current, before, !!call.awaitsPerson, early);
      scope.atEnd(submission.end);
      return submission;
    };
    const isLive = !!early?.activity;
    return await sendFilled(form, { call, write, reads, isLive, watch, insideTheCall });
  } catch (error) {
    if (error instanceof Refused) return refuse(rule, error.reason);
    console.debug("webmcp-proxy", error);
    return refuse(rule, MESSAGES.failed);
  } finally {
    scope.end();
  }
}

async function open({ rule, input }: Call): Promise<Form> {
  const known = findForm(rule);
  const wasUnknown = !known || !offered(fieldsOf(known))[0];
  await openForm(rule);
  const form = findForm(rule);
  // Nobody need see a form that nobody has to click, if it changes nothing or was listed so.
  const mayStayHidden = form && rule.autosubmit && (rule.mode == "script" || isRead(form));
  if (!form || !(isShown(form.root) || mayStayHidden)) throw new Refused(MESSAGES.notShown);
  // The agent could not see the fields of a form that is built only when it is opened.
  if (wasUnknown && !Object.keys(input)[0])
    refuseAny(askFor(offered(fieldsOf(form)), "can be given now"));
  return form;
}

function handOver(draft: Form, names: string[]): object {
  const filled = offered(fieldsOf(draft)).filter(({ name }) => names.includes(name));
  filled[0]?.controls[0].focus();
  report(draft.rule.name, "drafted");
  return { submitted: false, filled: filled.map(({ name }) => name) };
}

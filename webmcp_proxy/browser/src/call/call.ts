// One call of a form's tool, from its input to a filled form that is watched. form_result.ts says
// what comes of it.

import { type Forward, forwardOf, whoPresses } from "../form/buttons";
import { fieldsOf, offered } from "../form/fields";
import type { Faults, Field } from "../form/model";
import { faultsAtFirstSight, fill, withParameterNames } from "../form/fill";
import { emptyBefore } from "../form/leftovers";
import { findForm } from "../form/find";
import type { Form } from "../form/form";
import { leftToPerson } from "../form/left_to_person";
import { openForm } from "../form/open";
import { briefSchema } from "../form/schema";
import { isRead } from "../form/search";
import { msUntilPlausible, searchesAsOneTypes, send } from "../form/send";
import { isEmpty, valueOf } from "../form/values";
import { isDisabled } from "../form/widgets";
import { MESSAGES } from "../messages";
import { watchActivity } from "../page/activity";
import { beginReading } from "../page/page_lines";
import { isShown } from "../page/visibility";
import { matches } from "../platform/dom";
import { Scope, sleep, until } from "../platform/scope";
import { hashOf } from "../platform/storage";
import { report } from "../report";
import { mentions, searchWordsIn } from "../search/search_words";
import { type Answer, answerOf, refusal } from "./answer";
import { conclude, type Filling, type LastCall, loadCall, newCall, saveCall } from "./last_call";
import { watchFreshResults } from "./matching";
import { payloadOf, trafficOf } from "./own_request";
import { readPage } from "./page_words";
import { compareWithLast, type Write, writeOf } from "./repeats";
import { resumeWatch, startWatch, stopWatch } from "./resume";
import {
  markedInvalid,
  pathHash,
  snapshotOfForm,
  takeSnapshot,
  valuesBeforeCall,
} from "./snapshot";
import { bringIntoView, waitingAnswer } from "./waiting";
import type { BeforeTyping, Watch } from "./watch";

const TYPING_MS = 1500; // A search that answers while one types has done so by then.

export interface Call {
  rule: Rule;
  input: Input;
  signal?: AbortSignal;
}

/** Ends a call before anything is sent. */
class Refused {
  constructor(
    readonly reason: string | Faults,
    readonly parameters?: object,
  ) {}
}

function refuseAny(faults: Faults): void {
  if (faults.size) throw new Refused(faults);
}

function stopIfCancelled({ signal }: Call): void {
  if (signal?.aborted) throw new Refused(MESSAGES.cancelled);
}

function refusalFor(rule: Rule, error: unknown): Answer {
  if (error instanceof Refused) return refusal(rule.name, error.reason, error.parameters);
  console.debug("webmcp-proxy", error);
  return refusal(rule.name, MESSAGES.failed);
}

/** In mode `draft`, a call only fills the form. */
export async function draft(call: Call): Promise<object> {
  const { rule, input } = call;
  try {
    await open(call);
    refuseAny(faultsAtFirstSight(rule, input));
    const filled = filledFields(await fillForm(call, false), input);
    filled[0]?.controls[0].focus();
    report(rule.name, "drafted");
    return { submitted: false, filled: filled.map(({ name }) => name) };
  } catch (error) {
    report(rule.name, "error");
    return { ...refusalFor(rule, error), submitted: false, filled: [] };
  }
}

/** Gives an answer only if nothing was filled. Otherwise the tab's last call has it. */
export async function fillAndWatch(call: Call): Promise<Answer | undefined> {
  const { rule, input } = call;
  const scope = new Scope();
  stopWatch();
  try {
    const opened = await open(call);
    const reads = isRead(opened);
    const write = writeOf(opened, withParameterNames(fieldsOf(opened), input));
    const { repeats, isInDoubt } = compareWithLast(write);
    if (repeats) return answerWithoutFilling(rule, repeated(repeats));

    const reading = beginReading();
    if (reads) await reading;
    stopIfCancelled(call);
    refuseAny(faultsAtFirstSight(rule, input));
    const typing = reads ? beforeTyping(opened, input, scope) : undefined;
    const form = await fillForm(call, reads, reading);
    await handOn(call, form, { write, typing, isInDoubt: isInDoubt && !reads }, scope);
  } catch (error) {
    scope.end();
    return answerWithoutFilling(rule, refusalFor(rule, error));
  }
}

async function open(call: Call): Promise<Form> {
  const { rule, input } = call;
  stopIfCancelled(call);
  const known = findForm(rule);
  const wasUnknown = !known || !offered(fieldsOf(known)).length;
  await openForm(rule);
  const form = findForm(rule);
  // A hidden form may be used if it has autosubmit and is a search or in mode script.
  const mayStayHidden = form && rule.autosubmit && (rule.mode == "script" || isRead(form));
  if (!form || !(isShown(form.root) || mayStayHidden)) throw new Refused(MESSAGES.notShown);
  // The agent could not see the fields of a form that is built only when it is opened.
  const fields = offered(fieldsOf(form));
  if (wasUnknown && fields.length && !Object.keys(input).length) {
    throw new Refused(MESSAGES.opened, briefSchema(fields));
  }
  return form;
}

async function fillForm({ rule, input }: Call, reads: boolean, meanwhile?: unknown): Promise<Form> {
  refuseAny(await fill(rule, input, reads, meanwhile));
  const form = findForm(rule);
  if (!form) throw new Refused(MESSAGES.notShown);
  return form;
}

function filledFields(form: Form, given: Input): Field[] {
  const fields = fieldsOf(form);
  const input = withParameterNames(fields, given);
  return offered(fields).filter(({ name }) => Object.hasOwn(input, name));
}

const repeated = ({ tool, outcome, message, untrusted }: Answer): Answer =>
  answerOf(tool, "repeated", {
    message: MESSAGES.repeated + (message ? ` The answer then: ${message}` : ""),
    earlier: outcome,
    untrusted,
  });

/** A form that an earlier call filled is still the person's to send, and so stays the last call. */
function answerWithoutFilling(rule: Rule, answer: Answer): Answer {
  report(rule.name, answer.outcome);
  if (!resumeWatch()) saveCall(newCall(rule, answer));
  return answer;
}

const beforeTyping = (form: Form, input: Input, scope: Scope): BeforeTyping => ({
  snapshot: takeSnapshot(form, []),
  isFresh: watchFreshResults(form.rule, scope),
  activity: searchesAsOneTypes(form) ? watchActivity(scope) : undefined,
});

/** Makes the filled form the tab's last call, and has it sent by us or by the person. */
async function handOn(
  call: Call,
  form: Form,
  { write, typing, isInDoubt }: { write: Write; typing?: BeforeTyping; isInDoubt?: boolean },
  scope: Scope,
): Promise<void> {
  const { rule, input } = call;
  const filled = filledFields(form, input);
  const names = filled.map(({ name }) => name);
  const filling: Filling = {
    form: snapshotOfForm(form, filled),
    path: pathHash(),
    emptyBefore: emptyBefore(rule),
    valuesBefore: valuesBeforeCall(rule),
    searchWords: typing && searchWordsIn(input).map(hashOf),
    write,
  };
  const earlier = loadCall();
  const correctsEarlier = earlier?.tool == rule.name && earlier.answer.outcome == "waiting";
  const doubt = isInDoubt ? { message: MESSAGES.inDoubt } : {};
  const last: LastCall = newCall(rule, waitingAnswer(form, names, doubt), filling);
  const hasAnswered = !!typing?.activity && (await answersWhileTyping(form, names, input, typing));
  saveCall(last);
  const watch = startWatch(last, rule, scope);
  try {
    if (hasAnswered) watch.sendAsAgent(form, typing);
    else if (await isOursToSend(call, form, !!isInDoubt)) {
      if (!watch.hasSeenPress) press(watch, form, typing && { ...typing, activity: undefined });
    } else {
      watch.markWaiting();
      bringIntoView(form);
      if (!correctsEarlier) report(rule.name, "waiting");
    }
    if (typing) call.signal?.addEventListener("abort", () => watch.end());
  } catch (error) {
    conclude(last, refusalFor(rule, error));
  }
}

/** Sending such a form would only load its page again. */
function answersWhileTyping(
  form: Form,
  names: string[],
  input: Input,
  typing: BeforeTyping,
): Promise<boolean> {
  const words = searchWordsIn(input);
  const { snapshot, activity } = typing;
  // The request of a real form may be for suggestions, so there only new words count.
  const hasAsked = () => !!trafficOf(activity!.requests.all, payloadOf(form, names)).request;
  function showsNews(): boolean {
    const { lines, everything } = readPage(snapshot.lines, form.root, true);
    // The hits may be links alone, which are not among a page's words.
    return lines.some((it) => !it.isOld) || everything.some(({ text }) => mentions(text, words));
  }
  return until(() => (!form.element && hasAsked()) || showsNews(), TYPING_MS, 100);
}

/** Throws if the form is not ready for anyone to send. */
async function isOursToSend(call: Call, form: Form, isInDoubt: boolean): Promise<boolean> {
  stopIfCancelled(call);
  const forward = forwardOf(form);
  const { button, candidates, isStep } = forward;
  const fields = fieldsOf(form);
  // Filling may have brought further fields about.
  const missing = offered(fields).filter((field) => field.isRequired && isEmpty(valueOf(field)));
  if (missing.length) {
    throw new Refused(new Map(missing.map(({ name }) => [name, "required"])), briefSchema(missing));
  }
  if (form.rule.submit && !button && !candidates.length) throw new Refused(MESSAGES.noButton);
  // The page holds our own values against us, so waiting for the person would not help.
  if (button && isDisabled(button) && markedInvalid(offered(fields)).length) return true;

  const needsPerson = form.rule.mode == "auto" && leftToPerson(form).length > 0;
  if (whoPresses(form.rule, forward) == "person" || needsPerson) return false;
  if (isInDoubt && !isStep) return false;
  refuseAny(browsersComplaints(form, fields, forward));
  const pause = isRead(form) ? 0 : msUntilPlausible(form);
  if (pause <= 0) return true;
  await sleep(pause);
  return isOursToSend(call, findForm(form.rule) ?? form, isInDoubt);
}

function browsersComplaints(form: Form, fields: Field[], { button }: Forward): Faults {
  const isUnchecked = [form.element, button].some(
    (each) => each && matches(each, "[novalidate],[formnovalidate],[type=button]"),
  );
  const invalid = isUnchecked ? [] : form.all(":is(input,select,textarea):invalid");
  return new Map(
    invalid.map((control) => {
      const { name } = fields.find(({ controls }) => controls.includes(control)) ?? control;
      return [name, control.validationMessage];
    }),
  );
}

function press(watch: Watch, filled: Form, typing?: BeforeTyping): void {
  const form = findForm(filled.rule) ?? filled;
  const { button } = forwardOf(form);
  watch.sendAsAgent(form, typing, (inPlace) => {
    if (button && isDisabled(button)) inPlace.objection = MESSAGES.disabled;
    else send(form, button);
  });
}

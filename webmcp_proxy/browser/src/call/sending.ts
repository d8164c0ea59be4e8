// From a filled form to the call's answer: who sends the form, and what comes of it.

import { forwardOf, isDisabled } from "../form/buttons";
import { fieldsOf, offered } from "../form/fields";
import { findForm } from "../form/find";
import type { Form } from "../form/form";
import { msUntilPlausible, send } from "../form/send";
import { MESSAGES } from "../messages";
import { sleep, startTimer, until } from "../platform/scope";
import { report } from "../report";
import { type Answer, answerOf, lostAnswer } from "./answer";
import type { Call } from "./call";
import { answerFromHtml } from "./fetched_search";
import { record, type Write } from "./history";
import { leaveNote } from "./next_page";
import { awaitAnswer } from "./outcome";
import { awaitPerson } from "./person";
import { Refused, stopIfCancelled } from "./refused";
import { needsPerson, review } from "./review";
import { look } from "./sight";
import type { Departure, Submission } from "./submission";

const HEAD_START_MS = 100; // For an answer to reach its client before the page goes.
const TYPING_MS = 1500;

interface Sending {
  call: Call;
  write: Write;
  reads: boolean;
  /** A search that may show its hits while one types. */
  isLive: boolean;
  /** Begins to watch the form, as it stands now. */
  watch(): Submission;
  insideTheCall(action: () => void): void;
}

/** It throws only while nothing has been sent. */
export async function sendFilled(form: Form, sending: Sending): Promise<unknown> {
  const { call, reads, watch } = sending;
  if (sending.isLive) {
    const typing = watch();
    // Sending such a form would only load its page again. A form's own request may be for suggestions.
    const hasAnswered = () =>
      (!form.element && typing.traffic().request) ||
      look(call.rule, typing.before, { mayHaveLeft: false }, typing.inPlace).hasNews;
    const isAnswered = await until(hasAnswered, TYPING_MS, 100);
    stopIfCancelled(call.signal);
    if (isAnswered) return follow(typing, sending);
    typing.end();
  }
  for (;;) {
    stopIfCancelled(call.signal);
    const forward = forwardOf(form);
    if (review(form, forward) == "person") return leaveToPerson(form, sending);
    const pause = reads ? 0 : msUntilPlausible(form);
    if (pause <= 0) return follow(watch(), sending, (it) => press(it, form, forward.button));
    await sleep(pause);
  }
}

function press(submission: Submission, form: Form, button?: HTMLElement): void {
  // Watching tells why, if the page shows it.
  if (button && isDisabled(button)) submission.objection = MESSAGES.disabled;
  else submission.activity.cause(() => send(form, button));
}

async function leaveToPerson(form: Form, sending: Sending): Promise<unknown> {
  const { call } = sending;
  call.awaitsPerson = true;
  const submission = await awaitPerson(form, sending.watch, call.signal);
  call.awaitsPerson = false;
  if (!submission) throw new Refused(MESSAGES.notSentByPerson);
  return follow(submission, sending);
}

/** From here on the form may have left, so a failure of ours is no refusal. */
async function follow(
  submission: Submission,
  sending: Sending,
  begin?: (submission: Submission) => void,
): Promise<unknown> {
  const { call, write, reads } = sending;
  const lost = lostAnswer(write.tool, reads);
  try {
    // A write is watched to its end, so that a retry is told the truth. The page may go before that.
    if (reads) call.signal.onabort = submission.end;
    else record(write, lost);
    begin?.(submission);
    const ending = (await Promise.race([submission.ending, awaitAnswer(submission)])) ?? lost;
    submission.end();
    if ("value" in ending) return await passOn(ending.value, sending);
    if (!("outcome" in ending)) return await leave(submission, ending, sending);
    const form = findForm(call.rule);
    if (!form || !wantsMoreOfPerson(form, submission, ending)) return finish(ending, sending);
    record(write);
    return leaveToPerson(form, sending); // Not awaited: nothing has left, so its refusal stands.
  } catch (error) {
    console.debug("webmcp-proxy", error);
    return finish(lost, sending);
  }
}

/** The page objects to something of the person's, who is right there to mend it. */
const wantsMoreOfPerson = (form: Form, submission: Submission, { outcome, fields }: Answer) =>
  submission.hasPerson &&
  outcome == "error" &&
  !submission.traffic().mayHaveLeft &&
  !offered(fieldsOf(form)).some(({ name }) => fields?.[name]) &&
  needsPerson(form, forwardOf(form));

async function leave(
  submission: Submission,
  { method, url, replay }: Departure,
  sending: Sending,
): Promise<Answer> {
  const { call, write, reads } = sending;
  const { rule, before } = submission;
  const canFetch = reads && replay && method == "GET" && url!.startsWith(location.origin + "/");
  const answer = canFetch && (await answerFromHtml(rule, before, url!, call.signal));
  if (answer) {
    // The person should see the hits too, once the answer is out.
    if (answer.outcome != "error") startTimer(replay, HEAD_START_MS);
    return finish(answer, sending);
  }
  // As the call's own, so that a client that follows the call is told of the next page.
  if (replay) sending.insideTheCall(() => startTimer(replay, HEAD_START_MS));
  leaveNote(rule, { write, before, method, url, traffic: submission.traffic() });
  return answerOf(rule.name, "loading", { message: reads ? MESSAGES.searching : MESSAGES.loading });
}

/** The page has answered for itself, through `respondWith`. */
async function passOn(pending: unknown, sending: Sending): Promise<unknown> {
  const { name, timeout } = sending.call.rule;
  const answer = await Promise.race([pending, sleep(timeout * 1000).then(() => Promise.reject())]);
  const { outcome, isError, error, ok } = Object(answer);
  const isRefusal = outcome == "error" || isError || error || ok === false;
  const message = typeof answer == "string" ? answer : JSON.stringify(answer);
  finish(answerOf(name, isRefusal ? "error" : "sent", { message, untrusted: true }), sending);
  return answer;
}

function finish(answer: Answer, { write, reads }: Sending): Answer {
  if (!reads || answer.outcome == "unknown") record({ ...write, isASearch: reads }, answer);
  report(answer.tool, answer.outcome);
  return answer;
}

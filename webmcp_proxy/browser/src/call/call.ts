// One call of a form's tool, as a state machine. Each step gives the next step, or the answer.
//
//   recall -> open -> fill -> review -> press or awaitPerson -> watch -> leave
//
// A draft ends at `fill`. A search that shows its hits as one types goes from `fill` to `awaitHits`.
// `watch` goes back to `awaitPerson` if the page wants something of the person.

import { type Forward, forwardOf, isDisabled } from "../form/buttons";
import type { Faults } from "../form/check";
import { fieldsOf, offered } from "../form/fields";
import { Filling } from "../form/fill";
import { findForm } from "../form/find";
import type { Form } from "../form/form";
import { openForm } from "../form/open";
import { isRead } from "../form/search";
import { msUntilPlausible, searchesAsOneTypes, send } from "../form/send";
import { MESSAGES } from "../messages";
import { Activity } from "../page/activity";
import { isShown } from "../page/visibility";
import { outsideAnyCall, presentContext, Scope, sleep, startTimer, until } from "../platform/scope";
import { report } from "../report";
import { closeLastResult } from "../result_tool";
import { settings } from "../settings";
import { type Answer, answerOf, refusal } from "./answer";
import { answerFromHtml } from "./fetched_search";
import { answerFromHistory, record, recordSending, type Write, writeOf } from "./history";
import { leaveNote } from "./next_page";
import { awaitAnswer } from "./outcome";
import { awaitPerson } from "./person";
import { askFor, needsPerson, review } from "./review";
import { searchWordsIn } from "./search_hits";
import { type Before, look, pageBefore } from "./sight";
import { type Departure, type Early, Submission, watchResults } from "./submission";

type Step =
  "recall" | "open" | "fill" | "awaitHits" | "review" | "awaitPerson" | "press" | "watch" | "leave";
type Next = Step | { answer: unknown };

const HEAD_START_MS = 100; // For an answer to reach its client before the page goes.
const TYPING_MS = 1500;

export class Call {
  step: Step = "recall";
  private scope = new Scope();
  private insideTheCall = presentContext();
  private write!: Write;
  private form!: Form;
  private forward!: Forward;
  private reads = false;
  private early?: Early;
  private submission?: Submission;
  private departure: Departure = {};
  private hasPerson = false;
  private isPressed = false;

  constructor(
    private rule: Rule,
    private input: Input,
    private signal: AbortSignal,
  ) {}

  /** Nothing that the page does in answer to our gestures may be tied to the call. */
  run(): Promise<unknown> {
    return new Promise((done) => outsideAnyCall(() => done(this.takeSteps())));
  }

  private async takeSteps(): Promise<unknown> {
    try {
      for (;;) {
        const isCancelled = this.signal.aborted && !this.isPressed;
        const next: Next = isCancelled ? this.refuse(MESSAGES.cancelled) : await this[this.step]();
        if (typeof next == "object") return next.answer;
        this.step = next;
      }
    } catch (error) {
      console.debug("webmcp-proxy", error);
      return (this.isPressed ? this.giveUp() : this.refuse(MESSAGES.failed)).answer;
    } finally {
      this.submission?.end();
      this.scope.end();
    }
  }

  private async recall(): Promise<Next> {
    await closeLastResult();
    this.write = writeOf(this.rule.name, this.input);
    const answer = answerFromHistory(this.write);
    return answer ? { answer } : "open";
  }

  private async open(): Promise<Next> {
    const { rule } = this;
    const known = findForm(rule);
    const wasUnknown = !known || !offered(fieldsOf(known))[0];
    await openForm(rule);
    const form = findForm(rule);
    // Nobody need see a form that nobody has to click, if it changes nothing or was listed so.
    const mayStayHidden = form && rule.autosubmit && (rule.mode == "script" || isRead(form));
    if (!form || !(isShown(form.root) || mayStayHidden)) return this.refuse(MESSAGES.notShown);
    // The agent could not see the fields of a form that is built only when it is opened.
    const fields = wasUnknown && !Object.keys(this.input)[0] ? offered(fieldsOf(form)) : [];
    if (fields[0]) return this.refuse(askFor(fields, "can be given now"));
    this.form = form;
    this.reads = rule.mode != "draft" && isRead(form);
    return "fill";
  }

  private async fill(): Promise<Next> {
    const { rule, input } = this;
    const filling = new Filling(rule, input, this.reads);
    let faults = filling.faultsAtFirstSight();
    if (faults.size) return this.refuse(faults);
    if (this.reads) {
      const activity = searchesAsOneTypes(this.form) ? new Activity(this.scope) : undefined;
      this.early = { page: this.pageNow(), isFresh: watchResults(rule, this.scope), activity };
    }
    faults = await filling.run();
    const form = findForm(rule);
    if (faults.size || !form) return this.refuse(faults.size ? faults : MESSAGES.notShown);
    this.form = form;
    if (rule.mode != "draft") return this.early?.activity ? "awaitHits" : "review";

    const filled = offered(fieldsOf(form)).filter(({ name }) => Object.hasOwn(input, name));
    filled[0]?.controls[0].focus();
    report(rule.name, "drafted");
    return { answer: { submitted: false, filled: filled.map(({ name }) => name) } };
  }

  private async awaitHits(): Promise<Next> {
    const submission = this.newSubmission();
    // Sending such a form would only load its page again. A form's own request may be for suggestions.
    const hasAnswered = () =>
      (!this.form.element && submission.traffic().request) ||
      look(this.rule, submission.before, { mayHaveLeft: false }, submission.inPlace).hasNews;
    if (await until(hasAnswered, TYPING_MS, 100)) {
      this.submission = submission;
      return "watch";
    }
    submission.end();
    return "review";
  }

  private review(): Next {
    this.forward = forwardOf(this.form);
    const verdict = review(this.form, this.forward);
    if (typeof verdict == "object") return this.refuse(verdict.refusal);
    return verdict == "agent" ? "press" : "awaitPerson";
  }

  private async awaitPerson(): Promise<Next> {
    this.hasPerson = true;
    this.submission = await awaitPerson(
      this.form,
      this.forward,
      () => this.newSubmission(),
      this.signal,
    );
    if (!this.submission) return this.refuse(MESSAGES.notSentByPerson);

    this.notePressed();
    return "watch";
  }

  private async press(): Promise<Next> {
    const { form } = this;
    const { button } = this.forward;
    const pause = this.reads ? 0 : msUntilPlausible(form);
    if (pause > 0) return sleep(pause).then(() => "review");
    this.submission = this.newSubmission();
    if (button && isDisabled(button)) {
      // Watching tells why, if the page shows it.
      this.submission.objection = MESSAGES.disabled;
    } else {
      this.notePressed();
      this.submission.activity.cause(() => send(form, button));
    }
    return "watch";
  }

  private async watch(): Promise<Next> {
    const submission = this.submission!;
    // A write that has left is watched to its end, so that a retry is told the truth.
    if (this.reads) this.scope.listen(this.signal, "abort", () => submission.end());
    const ending = await Promise.race([
      submission.departure.then((departure) => ({ departure })),
      submission.ownAnswer,
      awaitAnswer(submission).then((answer) => ({ answer })),
    ]);
    const traffic = submission.traffic();
    submission.end();
    if ("departure" in ending) {
      this.departure = ending.departure;
      return "leave";
    }
    if ("value" in ending) return this.passOn(ending.value);
    if (!ending.answer) return this.giveUp();

    // The page wants something of the person, who is right there to give it.
    const form = findForm(this.rule);
    if (this.hasPerson && ending.answer.outcome == "error" && !traffic.mayHaveLeft && form) {
      const isTheAgents = offered(fieldsOf(form)).some(({ name }) => ending.answer!.fields?.[name]);
      if (!isTheAgents && needsPerson(form, this.forward)) {
        record(this.write);
        this.isPressed = false;
        return "awaitPerson";
      }
    }
    return this.finish(ending.answer);
  }

  private async leave(): Promise<Next> {
    const { rule, write, submission } = this;
    const { method, url, replay } = this.departure;
    const { before } = submission!;
    const canFetch =
      this.reads && replay && method == "GET" && url!.startsWith(location.origin + "/");
    const answer = canFetch && (await answerFromHtml(rule, before, url!, this.signal));
    if (answer) {
      // The person should see the hits too, once the answer is out.
      if (answer.outcome != "error") startTimer(replay, HEAD_START_MS);
      return this.finish(answer);
    }
    // As the call's own, so that a client that follows the call is told of the next page.
    if (replay) this.insideTheCall(() => startTimer(replay, HEAD_START_MS));
    leaveNote(rule, { write, before, method, url, traffic: submission!.traffic() });
    const message = this.reads ? MESSAGES.searching : MESSAGES.loading;
    return { answer: answerOf(rule.name, "loading", { message }) };
  }

  /** The page has answered for itself, through `respondWith`. */
  private async passOn(pending: unknown): Promise<Next> {
    const late = sleep(this.rule.timeout * 1000).then(() => Promise.reject());
    const answer = await Promise.race([pending, late]);
    const { outcome, isError, error, ok } = Object(answer);
    const isRefusal = outcome == "error" || isError || error || ok === false;
    const message = typeof answer == "string" ? answer : JSON.stringify(answer);
    this.finish(
      answerOf(this.rule.name, isRefusal ? "error" : "sent", { message, untrusted: true }),
    );
    return { answer };
  }

  private pageNow(): Before {
    return pageBefore(
      this.form,
      Object.keys(this.input),
      this.reads ? searchWordsIn(this.input) : undefined,
    );
  }

  private newSubmission(): Submission {
    const { early } = this;
    this.form = findForm(this.rule) ?? this.form;
    return new Submission(this.form, early?.page ?? this.pageNow(), this.hasPerson, early);
  }

  private notePressed(): void {
    this.isPressed = true;
    if (!this.reads) recordSending(this.write);
  }

  private finish(answer: Answer): { answer: Answer } {
    if (!this.reads || answer.outcome == "unknown")
      record({ ...this.write, isASearch: this.reads }, answer);
    report(answer.tool, answer.outcome);
    return { answer };
  }

  private giveUp(): { answer: Answer } {
    const message = this.reads ? settings.mayRetry : settings.unknown;
    return this.finish(answerOf(this.rule.name, this.reads ? "error" : "unknown", { message }));
  }

  private refuse(reason: string | Faults): { answer: unknown } {
    return { answer: refuse(this.rule, reason) };
  }
}

export function refuse({ name, mode }: Rule, reason: string | Faults): object {
  report(name, "error");
  return { ...refusal(name, reason), ...(mode == "draft" && { submitted: false, filled: [] }) };
}

// Watching a filled form for a press of its button, be it the person's or ours. The watch lasts
// until the site has taken the form, or the page goes.

import { roleOfButton } from "../form/buttons";
import { emptyBefore, rememberLeftovers } from "../form/leftovers";
import type { Form } from "../form/form";
import { type Activity, watchActivity } from "../page/activity";
import { beginReading } from "../page/page_lines";
import type { Request } from "../page/requests";
import { ancestry, contains, treeOf } from "../platform/dom";
import { clock, nextTask, now, safely, Scope, sleep, until } from "../platform/scope";
import { decide, isAccepted, isDetour } from "../verdict/decide";
import type { ButtonRole, Recording } from "../verdict/recording";
import { type Answer, lostAnswer } from "./answer";
import { type Attempt, awaitRecording } from "./attempt";
import { answerFor, answerOfPage } from "./telling";
import { fetchSearch } from "./fetched_search";
import { conclude, type Departure, type Filling, type LastCall } from "./last_call";
import { type Press, saveCall } from "./last_call";
import { watchFreshResults } from "./matching";
import { watchObjections } from "./objections";
import { followElsewhere, keepInThisWindow, submittedBy } from "./native_submit";
import { departureBy, trafficOfArrival, watchNavigation } from "./navigation";
import { holdsMostOf, isOwnWrite, payloadOf, trafficOf } from "./own_request";
import { type InPlace, record } from "./record";
import { type Replay, replayOf } from "./replay";
import { noteRenewal } from "./repeats";
import { findAgain, pathHash, type Snapshot, takeSnapshot } from "./snapshot";
import { markWaiting } from "./waiting";

const MOST_LOADING_MS = 3000;
const HEAD_START_MS = 250; // An answer needs this long to reach its client before the page goes.
const SPARE_MS = 2000;
const LATEST_ANSWER_MS = 120_000;

/** What is noted before a search is typed, since it may show its hits during the typing. */
export interface BeforeTyping {
  snapshot: Snapshot;
  isFresh: InPlace["isFresh"];
  /** Only where typing is the search. Elsewhere its requests are for suggestions. */
  activity?: Activity;
}

interface Following extends Attempt {
  press: Press;
  inPlace?: InPlace;
  /** Starts the navigation that we have stopped. */
  replay?: Replay;
  isReplaying?: boolean;
  hasSent?: boolean;
  wasClicked?: boolean;
}

export class Watch {
  private scope = new Scope();
  private activity = watchActivity(this.scope);
  private marks = new Scope();
  private current?: Following;
  private isStopped = false;
  /** A captcha or a question may hold the form up, so a later request may be this press's. */
  private lastButton: ButtonRole = "none";

  constructor(
    private call: LastCall,
    private filling: Filling,
    private rule: Rule,
  ) {
    const { scope } = this;
    // Some pages send on `mousedown`, and many from the click, with no submit event.
    scope.listen(window, "mousedown", (event) => this.onPress(event, true));
    scope.listen(window, "click", (event) => this.onPress(event, false));
    scope.listen<KeyboardEvent>(window, "keydown", (event) => this.onKey(event));
    // A submit event does not leave its shadow root.
    const tree = treeOf(this.form()?.root ?? document);
    for (const target of tree == document ? [window] : [window, tree]) {
      scope.listen<SubmitEvent>(target, "submit", (event) => {
        this.onSubmit(event.target as HTMLFormElement, event);
      });
    }
    scope.replace(HTMLFormElement.prototype, "submit", (submit, _, element) => {
      safely(() => this.onSubmit(element));
      return submit();
    });
    scope.listen(
      window,
      "reset",
      ({ target }) => target == this.form()?.element && this.marks.end(),
    );
    this.activity.requests.onBegin = (request) => this.onRequest(request);
    watchNavigation(scope, this.activity.requests, (event) => this.onNavigate(event));
    scope.listen(window, "pagehide", () => this.end());
  }

  get hasSeenPress(): boolean {
    return !!this.current || this.scope.hasEnded;
  }

  /** Judges a press that is still being followed by what the page shows now. */
  end(): void {
    this.isStopped = true;
    if (!this.current?.isLeaving) safely(() => this.cutShort());
    this.current?.scope.end();
    this.marks.end();
    this.scope.end();
  }

  markWaiting(): void {
    const form = this.form();
    this.marks.end();
    if (form) this.marks = markWaiting(form);
  }

  /** `send` presses the button. Without it, the typing has already set the search off. */
  sendAsAgent(form: Form, typing?: BeforeTyping, send?: (inPlace: InPlace) => void): void {
    const following = this.begin(form, "agent", "sends", typing);
    if (send) this.activity.cause(() => send(following.inPlace!));
  }

  /** Carries on with the press that led to this page. */
  async arrive(departure: Departure): Promise<void> {
    const { rule, filling, activity } = this;
    const traffic = trafficOfArrival(departure);
    const observe = () => ({ rule, filling, press: departure, traffic });
    const following = (this.current = {
      scope: new Scope(),
      activity,
      deadline: 0,
      press: departure,
      observe,
    });
    this.call.departure = undefined;
    this.startClock(following);
    await until(() => document.readyState == "complete", MOST_LOADING_MS);
    await beginReading();
    following.deadline = now() + rule.timeout * 1000;
    void this.follow(following);
  }

  private form = (): Form | undefined => findAgain(this.rule, this.filling.form)?.form;

  private onPress(event: Event, isNewGesture: boolean): void {
    const form = this.form();
    const role = form && roleOfButton(form, event.composedPath()[0] as Element);
    // Our own press has its attempt already.
    const isOurs = !event.isTrusted && this.current?.press.pressedBy == "agent";
    const following = role && !isOurs && this.pressed(form, role, isNewGesture);
    if (following && !isNewGesture) void this.forgetChecksIfStopped(following);
  }

  /** A field that the pointer leaves may ask the site about its value. That is no sending. */
  private async forgetChecksIfStopped(following: Following): Promise<void> {
    const { inPlace, wasClicked } = following;
    const { requests } = this.activity;
    const earlier = [...requests.all];
    following.wasClicked = true;
    await nextTask();
    const wasStopped = !!inPlace?.invalid.length || inPlace?.objection !== undefined;
    if (wasStopped && !wasClicked)
      requests.all = requests.all.filter((it) => !earlier.includes(it));
  }

  private onKey(event: KeyboardEvent): void {
    const { key, isTrusted } = event;
    const [target] = event.composedPath();
    const form = isTrusted && (key == "Enter" || key == " ") && this.form();
    if (!form) return;
    const isInField = key == "Enter" && !form.element && contains(form.root, target as Node);
    const role = roleOfButton(form, target as Element) ?? (isInField && "sends");
    if (role) this.pressed(form, role, true);
  }

  /** One gesture gives several events, and a double click must not hide the first click's request. */
  private pressed(form: Form, role: ButtonRole, isNewGesture: boolean): Following | undefined {
    const { current } = this;
    const isUnderWay = current?.isLeaving || current?.observe().traffic.request?.isOpen;
    const wasDetour = current?.press.button == "other" && role != "other";
    if (current && !wasDetour && (isUnderWay || !isNewGesture)) return current;
    this.cutShort();
    return this.scope.hasEnded ? undefined : this.begin(form, "person", role);
  }

  private onSubmit(element: HTMLFormElement, event?: SubmitEvent): void {
    const form = this.form();
    const isOwn = !!form && element == form.element;
    let following = this.current;
    if (isOwn) {
      const role = roleOfButton(form, event?.submitter ?? undefined);
      const guess = following?.press.button ?? (this.lastButton == "sends" ? "sends" : "unsure");
      following = this.pressed(form, role ?? guess, false);
    }
    if (!following?.payload) return;
    // A page may send the input through a form that it has built, but trackers submit forms too.
    if (!isOwn && !holdsMostOf([...new FormData(element)].join(), following.payload)) return;

    const { scope, press, payload } = following;
    const submitted = (following.submitted = submittedBy(scope, element, event));
    if (this.filling.searchWords && press.pressedBy == "agent") keepInThisWindow(scope, submitted);
    void followElsewhere(scope, submitted, this.activity.requests, payload.values);
    if (event && isOwn && this.rule.mode == "auto") this.offerRespondWith(event, following);
  }

  /** Gives the event `agentInvoked` and `respondWith`, as it has on a form with attributes. */
  private offerRespondWith(event: SubmitEvent, following: Following): void {
    const respondWith = async (pending: unknown) => {
      following.scope.end();
      const late = sleep(this.rule.timeout * 1000).then(() => Promise.reject());
      try {
        const given = await Promise.race([pending, late]);
        this.call.pagesAnswer = given;
        this.finish(answerOfPage(this.call.tool, given));
      } catch {
        this.finish(lostAnswer(this.call.tool, !!this.filling.searchWords));
      }
    };
    Object.defineProperties(event, {
      agentInvoked: { value: true },
      respondWith: { value: (pending: unknown) => void respondWith(pending) },
    });
  }

  private onRequest(request: Request): void {
    const { current } = this;
    if (current) {
      if (current.hasSent || !current.observe().traffic.request) return;
      current.hasSent = true;
      return this.startClock(current);
    }
    const form = /^(POST|PUT|PATCH)$/.test(request.method) && this.form();
    const payload = form && payloadOf(form, Object.keys(this.filling.form.values));
    const mayBeOwn = payload && (payload.values.length > 0 || this.lastButton != "none");
    if (mayBeOwn && isOwnWrite(request, payload)) this.begin(form, "person", this.lastButton);
    this.activity.requests.all = this.current ? [request] : [];
  }

  private begin(
    form: Form,
    pressedBy: Press["pressedBy"],
    button: ButtonRole,
    typing?: BeforeTyping,
  ): Following {
    const { rule, filling, call } = this;
    const scope = new Scope();
    const names = Object.keys(filling.form.values);
    const activity = typing?.activity ?? this.activity;
    const payload = payloadOf(form, names);
    const before = typing?.snapshot ?? takeSnapshot(form, names);
    const press = { pressedBy, button, before, wasInDoubt: call.answer.outcome == "unknown" };
    const inPlace: InPlace = {
      places: ancestry(form.root, 2),
      isFresh: typing?.isFresh ?? watchFreshResults(rule, scope),
      invalid: [],
    };
    watchObjections(scope, inPlace, pressedBy == "person");
    this.activity.restart();
    const observe = () => {
      const { reply, ...traffic } = trafficOf(activity.requests.all, payload);
      return { rule, filling, press, traffic, reply, inPlace };
    };
    const following = (this.current = {
      scope,
      activity,
      deadline: 0,
      press,
      payload,
      inPlace,
      observe,
    });
    call.departure = call.pagesAnswer = undefined;
    this.startClock(following);
    void this.follow(following);
    return following;
  }

  /** The site's time begins anew when the form really leaves, which a dialog may hold up. */
  private startClock(following: Following): void {
    const ms = this.rule.timeout * 1000;
    following.deadline = now() + ms;
    this.call.busyUntil = clock() + ms + SPARE_MS;
    saveCall(this.call);
  }

  private async follow(following: Following): Promise<void> {
    const { call, filling } = this;
    try {
      let recording = await awaitRecording(following);
      const isSlow = recording?.request?.isOpen && !following.isLeaving && !filling.searchWords;
      if (recording && isSlow && !isDetour(recording)) {
        // The agent is told now, but the site's answer still counts when it comes.
        conclude(call, lostAnswer(call.tool, false));
        following.deadline = now() + LATEST_ANSWER_MS;
        recording = await awaitRecording(following);
      }
      if (recording) this.judge(following, recording);
    } catch (error) {
      // The form may have left, so a failure of ours is no refusal.
      console.debug("webmcp-proxy", error);
      this.finish(lostAnswer(this.call.tool, !!this.filling.searchWords));
    }
  }

  private cutShort(): void {
    const { current } = this;
    if (current && !current.scope.hasEnded) this.judge(current, record(current.observe()));
  }

  private judge({ press }: Following, recording: Recording): void {
    const { call, filling } = this;
    const outcome = decide(recording);
    const form = this.form();
    const wasStopped = recording.invalidFields.length > 0 || recording.objection !== undefined;
    const mayYetGo = !recording.request && outcome != "error" && !wasStopped;
    this.lastButton = mayYetGo && recording.form == "filled" ? press.button : "none";
    if (recording.isNewDocument) {
      if (form) filling.path = pathHash();
      if (recording.form == "filled") rememberLeftovers(this.rule, filling.emptyBefore);
    }
    if (form && recording.mayHaveLeft) noteRenewal(filling.write, form);
    // A refusal of a second press does not show that the first one failed.
    const keepsAnswer = isDetour(recording) || (press.wasInDoubt && !isAccepted(outcome));
    const answer = keepsAnswer ? call.answer : answerFor(recording, outcome, { call, press, form });
    this.finish(answer, recording);
  }

  private finish(answer: Answer, recording?: Recording): void {
    this.current?.scope.end();
    this.current = undefined;
    conclude(this.call, answer, recording);
    if (answer.outcome == "waiting") this.markWaiting();
    else this.marks.end();
    if (!maySendAgain(this.call)) this.scope.end();
  }

  private onNavigate(event?: NavigateEvent): void {
    const following = this.current;
    if (!following || following.scope.hasEnded) return;
    const { press, submitted } = following;
    // The person has followed a link.
    if (event?.userInitiated && !submitted?.goesAhead()) return this.cutShort();

    following.isLeaving = true;
    const departure = departureBy(event, following);
    const mayStop = event && press.pressedBy == "agent" && !following.isReplaying;
    following.replay = mayStop ? replayOf(event, submitted) : undefined;
    if (!event || !following.replay) return this.leave(following, departure);
    event.preventDefault();
    void this.answerFirst(following, departure, event.destination.url);
  }

  private async answerFirst(following: Following, departure: Departure, url: string) {
    const { replay } = following;
    // Reading the hits off the next page's HTML spares the agent a second call.
    const isSearch = this.filling.searchWords && departure.method == "GET";
    const fetched =
      isSearch && url.startsWith(location.origin + "/")
        ? await fetchSearch(following.observe(), url, following.scope)
        : undefined;
    const hits = fetched?.answer;
    if (following.replay != replay || following.scope.hasEnded) return;
    if (hits) this.finish(hits);
    else this.leave(following, { ...departure, leftAt: undefined });
    await sleep(HEAD_START_MS);
    // A later navigation takes the place of an earlier one, as it would without us.
    if (following.replay != replay || hits?.outcome == "error" || this.isStopped) return;
    following.isReplaying = true;
    replay?.(fetched?.address);
  }

  private leave(following: Following, departure: Departure): void {
    if (following.inPlace) this.filling.emptyBefore = emptyBefore(this.rule);
    this.call.departure = departure;
    this.startClock(following);
  }
}

/** After a refusal or in doubt, the person may still send the form. A read is over once answered. */
export const maySendAgain = ({ answer, filling }: LastCall): boolean =>
  answer.outcome == "waiting" ||
  (!filling?.searchWords && ["error", "continue", "unknown"].includes(answer.outcome));

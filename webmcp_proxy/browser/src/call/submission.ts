// One sending of a form, watched from just before its button is pressed.

import { fieldsOf } from "../form/fields";
import type { Control, Form } from "../form/form";
import { valueOf } from "../form/values";
import { type Activity, watchActivity } from "../page/activity";
import { decoded, parseUrl } from "../page/address";
import { outgoing } from "../page/requests";
import { inSight } from "../page/results";
import { textOf } from "../page/text";
import { ancestry } from "../platform/dom";
import { safely, Scope } from "../platform/scope";
import { followElsewhere, keepInThisWindow, type Submitted, submittedBy } from "./native_submit";
import type { Scene } from "./outcome";
import { replayOf } from "./replay";
import type { Before, InPlace } from "./sight";
import { type Payload, shareHeld, trafficOf, wordsOf } from "./traffic";

/** Where the page is going. */
export interface Departure {
  /** Whether the navigation itself holds the form, and with which method. */
  method?: string;
  url?: string;
  /** Starts the navigation again, if we could stop it. */
  replay?: () => void;
}

/** A search may show its hits while it is being filled, so its watch begins before that. */
export interface Early {
  page: Before;
  isFresh: InPlace["isFresh"];
  /** Only where typing is the search. Elsewhere, its requests are for suggestions. */
  activity?: Activity;
}

export interface Submission extends Scene {
  inPlace: InPlace;
  /** Someone is at the page, and should see its alerts. */
  hasPerson: boolean;
  /** The page leaves, or gives a `value` to `respondWith`. */
  ending: Promise<Departure | { value: unknown }>;
  /** The browser's own complaints about fields. */
  invalid: Control[];
  objection?: string;
  onSubmit(event: SubmitEvent): void;
  end(): void;
}

export function watchSubmission(
  form: Form,
  before: Before,
  hasPerson: boolean,
  early?: Early,
): Submission {
  const { rule } = form;
  const scope = new Scope();
  const payload = payloadOf(form, before.filled);
  const activity = early?.activity ?? watchActivity(scope);
  const invalid: Control[] = [];
  let submitted: Submitted | undefined;
  let settle: (ending: Awaited<Submission["ending"]>) => void;

  function noteSubmit(element: HTMLFormElement, event?: SubmitEvent): void {
    // Trackers submit forms of their own.
    if (element != form.element && shareHeld([...new FormData(element)].join(), payload) < 0.5)
      return;
    submitted = submittedBy(scope, element, event);
    if (before.searchWords && !hasPerson) keepInThisWindow(scope, submitted);
    void followElsewhere(scope, submitted, activity.requests, payload.values);
  }

  function onSubmit(event: SubmitEvent): void {
    noteSubmit(event.target as HTMLFormElement, event);
    if (event.target != form.element || rule.mode != "auto") return;
    // As the browser does for a form that is itself the tool.
    const respondWith = (value: unknown) => {
      Promise.resolve(value).catch(() => {});
      settle({ value });
    };
    Object.defineProperties(event, {
      agentInvoked: { value: true },
      respondWith: { value: respondWith },
    });
  }

  function traffic(): ReturnType<Scene["traffic"]> {
    const seen = trafficOf(activity.requests.all, payload);
    const control = invalid.find((each) => each.validationMessage && !seen.request);
    const complaint = control && `${control.name}: ${control.validationMessage}`;
    return { ...seen, objection: submission.objection ?? complaint };
  }

  function leave(event?: NavigateEvent, replay?: () => void): void {
    const url = event?.destination.url;
    const isNewGet =
      before.searchWords || (shareHeld(decoded(url ?? ""), payload) >= 0.5 && !traffic().request);
    const guess = event?.formData ? "POST" : isNewGet ? "GET" : undefined;
    settle({ url, method: submitted?.goesAhead() ? submitted.method : guess, replay });
  }

  const submission: Submission = {
    rule,
    before,
    activity,
    hasPerson,
    invalid,
    inPlace: { places: ancestry(form.root), isFresh: early?.isFresh ?? watchResults(rule, scope) },
    ending: new Promise((resolve) => (settle = resolve)),
    traffic,
    onSubmit,
    scope,
    end: () => scope.end(),
  };

  scope.listen(window, "submit", onSubmit);
  scope.replace(HTMLFormElement.prototype, "submit", (submit, _, element) => {
    safely(() => noteSubmit(element));
    return submit();
  });
  scope.listen(window, "invalid", ({ target }) => invalid.push(target as Control));
  watchNavigation(scope, activity, () => submitted, leave);
  // With nobody there to close it, an alert would stop the page and the call with it.
  scope.replace(window as Window, "alert", (alert, [text]) => {
    submission.objection = String(text ?? "");
    if (hasPerson) alert();
  });
  scope.replace(window as Window, "confirm", (confirm, [text]) => {
    const agrees = confirm();
    if (!agrees) submission.objection = `This was not confirmed: ${String(text)}`;
    return agrees;
  });
  return submission;
}

function payloadOf(form: Form, names: string[]): Payload {
  const filled = fieldsOf(form).filter(
    ({ name, kind }) => names.includes(name) && kind != "boolean",
  );
  return {
    values: filled.map((field) => wordsOf(valueOf(field))).filter((words) => words[0]),
    pairs: filled.map((field) => `${field.controls[0].name}=${valueOf(field)}`),
    action: parseUrl(form.setting("action") || location.href)?.href ?? "",
  };
}

function watchNavigation(
  scope: Scope,
  { requests }: Activity,
  submitted: () => Submitted | undefined,
  leave: (event?: NavigateEvent, replay?: () => void) => void,
): void {
  let last: NavigateEvent | undefined;
  let routed: NavigateEvent | undefined;
  const onNavigate = (event: NavigateEvent) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument || event.defaultPrevented || event == routed) return;
    last = event;
    if (!url.startsWith("http")) return requests.begin(outgoing("", url))({});
    const isThePersonsOwn = event.userInitiated && !submitted();
    const replay = event.cancelable && !isThePersonsOwn && replayOf(event, submitted());
    if (!replay) return;
    event.preventDefault();
    leave(event, replay);
  };
  // The page's own router may take a navigation over, so we listen after it.
  if (navigation)
    scope.replace(
      NavigateEvent.prototype,
      "intercept",
      (intercept, _, event) => ((routed = event), intercept()),
    );
  scope.listen(navigation, "navigate", onNavigate, false);
  for (const type of ["beforeunload", "pagehide"]) {
    // For an address such as mailto:, the page stays.
    scope.listen(window, type, () => /^(http|$)/.test(last?.destination.url ?? "") && leave(last));
  }
}

/** An element that matches a result is stale while it stays as it was, and so says nothing. */
export function watchResults({ results }: Rule, scope: Scope): InPlace["isFresh"] {
  const matching = () => results.flatMap(({ selector }) => (selector ? inSight(selector) : []));
  const stale = new Map(matching().map((element) => [element, textOf(element)]));
  const hadText = new Map(stale);
  scope.observe(() => {
    const present = stale.size ? matching() : [];
    for (const [element, text] of stale) {
      if (!present.includes(element) || textOf(element) != text) stale.delete(element);
    }
  });
  // Clearing an old message is a change, but no result.
  return (element) => !stale.has(element) && (!hadText.get(element) || !!textOf(element));
}

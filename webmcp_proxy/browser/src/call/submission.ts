// One sending of a form, watched from just before its button is pressed.

import { fieldsOf } from "../form/fields";
import type { Control, Form } from "../form/form";
import { valueOf } from "../form/values";
import { Activity } from "../page/activity";
import { decoded, parseUrl } from "../page/address";
import { inSight } from "../page/results";
import { textOf } from "../page/text";
import { all, ancestry, attribute, setAttribute } from "../platform/dom";
import { nextTask, safely, Scope } from "../platform/scope";
import type { Scene } from "./outcome";
import { replayOf, type Submitted } from "./replay";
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

/** The frame or window that a form's answer goes to, if not its own page. */
function targetOf(form: HTMLFormElement, button?: Element | null): string {
  const base = all("base[target]")[0];
  const target =
    (button && attribute(button, "formtarget")) ||
    attribute(form, "target") ||
    (base ? attribute(base, "target") : "");
  const isItself =
    /^(_self|)$/.test(target) ||
    target == window.name ||
    (/^_(top|parent)$/.test(target) && window.top == window);
  return isItself ? "" : target;
}

export class Submission implements Scene {
  readonly rule: Rule;
  readonly activity: Activity;
  readonly inPlace: InPlace;
  readonly departure: Promise<Departure>;
  /** What the page gave to `respondWith`. */
  readonly ownAnswer: Promise<{ value: unknown }>;
  /** The browser's own complaints about fields. */
  readonly invalid: Control[] = [];
  objection?: string;
  hasOwnAnswer = false;
  private scope = new Scope();
  private respond!: (answer: { value: unknown }) => void;
  private payload: Payload;

  private submitted?: Submitted;
  private nativeMethod?: () => string | undefined;

  /** `hasPerson`: someone is at the page, and should see its alerts. */
  constructor(
    private form: Form,
    readonly before: Before,
    private hasPerson: boolean,
    early?: Early,
  ) {
    const { scope } = this;
    this.rule = form.rule;
    const filled = fieldsOf(form).filter(
      ({ name, kind }) => before.filled.includes(name) && kind != "boolean",
    );
    this.payload = {
      values: filled.map((field) => wordsOf(valueOf(field))).filter((words) => words[0]),
      pairs: filled.map((field) => `${field.controls[0].name}=${valueOf(field)}`),
      action: parseUrl(form.setting("action") || location.href)?.href ?? "",
    };
    this.inPlace = {
      places: ancestry(form.root),
      isFresh: early?.isFresh ?? watchResults(form.rule, scope),
    };
    this.activity = early?.activity ?? new Activity(scope);
    this.ownAnswer = new Promise((resolve) => (this.respond = resolve));
    this.watchSubmits();
    this.departure = new Promise((resolve) => this.watchNavigation(resolve));
    this.watchDialogs();
    scope.listen(window, "invalid", ({ target }) => this.invalid.push(target as Control));
  }

  traffic(): ReturnType<Scene["traffic"]> {
    const traffic = trafficOf(this.activity.requests.all, this.payload);
    const complaint = this.invalid.find((control) => control.validationMessage && !traffic.request);
    const objection =
      this.objection ?? (complaint && `${complaint.name}: ${complaint.validationMessage}`);
    return { ...traffic, objection };
  }

  isOver(): boolean {
    return this.scope.hasEnded || this.hasOwnAnswer;
  }

  end(): void {
    this.scope.end();
  }

  onSubmit(event: SubmitEvent): void {
    const form = event.target as HTMLFormElement;
    this.noteNativeSubmit(form, event);
    if (form != this.form.element || this.rule.mode != "auto") return;
    // As the browser does for a form that is itself the tool.
    const respondWith = (value: unknown) => {
      this.hasOwnAnswer = true;
      Promise.resolve(value).catch(() => {});
      this.respond({ value });
    };
    Object.defineProperties(event, {
      agentInvoked: { value: true },
      respondWith: { value: respondWith },
    });
  }

  private watchSubmits(): void {
    this.scope.listen<SubmitEvent>(window, "submit", (event) => this.onSubmit(event));
    this.scope.replace(HTMLFormElement.prototype, "submit", (submit, _, form) => {
      safely(() => this.noteNativeSubmit(form));
      return submit();
    });
  }

  private noteNativeSubmit(form: HTMLFormElement, event?: SubmitEvent): void {
    const button = event?.submitter;
    const goesAhead = () => !event || (event.isTrusted && !event.defaultPrevented);
    // Trackers submit forms of their own.
    const isOurs =
      form == this.form.element || shareHeld([...new FormData(form)].join(), this.payload) >= 0.5;
    if (!isOurs) return;
    const method = (
      (button && attribute(button, "formmethod")) ||
      attribute(form, "method") ||
      "GET"
    ).toUpperCase();
    const submitted: Submitted = (this.submitted = { form, button });
    // The first after any submit event is the browser's own. Later, the page may have changed the form.
    this.scope.listen<FormDataEvent>(form, "formdata", ({ formData }) => {
      if (!event?.eventPhase) submitted.data ??= formData;
    });
    this.nativeMethod = () => (goesAhead() ? method : undefined);
    const target = targetOf(form, button);
    if (!target) return;
    if (target == "_blank" && this.before.searchWords && !this.hasPerson) {
      // No window opens without a click, and we could not read it.
      const own = attribute(form, "target");
      this.scope.atEnd(() => setAttribute(form, "target", own));
      return setAttribute(form, "target", "_self");
    }
    void nextTask().then(() => {
      if (!goesAhead()) return;
      const end = this.activity.requests.begin(
        method,
        attribute(form, "action"),
        this.payload.values.join(),
      );
      const frame = all<HTMLIFrameElement>("iframe").find(({ name }) => name == target);
      if (!frame) return end({});
      this.scope.listen(frame, "load", () => {
        const timing = frame.contentDocument?.defaultView?.performance;
        const [entry] = (timing?.getEntriesByType("navigation") ??
          []) as PerformanceNavigationTiming[];
        end({ status: entry?.responseStatus || undefined, isRedirected: !!entry?.redirectCount });
      });
    });
  }

  private watchNavigation(leave: (departure: Departure) => void): void {
    let last: NavigateEvent | undefined;
    const departure = (): Departure => {
      const url = last?.destination.url;
      const isInTheAddress =
        this.before.searchWords || shareHeld(decoded(url ?? ""), this.payload) >= 0.5;
      const isNewGet = isInTheAddress && (this.before.searchWords || !this.traffic().request);
      return {
        url,
        method: this.nativeMethod?.() ?? (last?.formData ? "POST" : isNewGet ? "GET" : undefined),
      };
    };
    const onNavigate = (event: NavigateEvent) => {
      const { url, sameDocument } = event.destination;
      if (sameDocument || event.defaultPrevented || event == routed) return;
      last = event;
      if (!url.startsWith("http")) return this.activity.requests.begin("", url)({});
      const canReplay =
        event.navigationType != "traverse" &&
        event.downloadRequest === null &&
        (!event.formData || this.submitted?.data);
      const isThePersonsOwn = event.userInitiated && !this.submitted;
      if (!event.cancelable || !canReplay || isThePersonsOwn) return;
      const replay = replayOf(event, this.submitted);
      event.preventDefault();
      leave({ ...departure(), replay });
    };
    // The page's own router may take a navigation over, so we listen after it.
    let routed: NavigateEvent | undefined;
    if (navigation)
      this.scope.replace(
        NavigateEvent.prototype,
        "intercept",
        (intercept, _, event) => ((routed = event), intercept()),
      );
    this.scope.listen(navigation, "navigate", onNavigate, false);
    for (const type of ["beforeunload", "pagehide"]) {
      // For an address such as mailto:, the page stays.
      this.scope.listen(
        window,
        type,
        () => /^(http|$)/.test(last?.destination.url ?? "") && leave(departure()),
      );
    }
  }

  private watchDialogs(): void {
    // With nobody there to close it, an alert would stop the page and the call with it.
    this.scope.replace(window as Window, "alert", (alert, [text]) => {
      this.objection = String(text ?? "");
      if (this.hasPerson) alert();
    });
    this.scope.replace(window as Window, "confirm", (confirm, [text]) => {
      const agrees = confirm();
      if (!agrees) this.objection = `This was not confirmed: ${String(text)}`;
      return agrees;
    });
  }
}

/** An element that matches a result is stale while it stays as it was, and so says nothing. */
export function watchResults({ results }: Rule, scope: Scope): InPlace["isFresh"] {
  const matching = () => results.flatMap(({ selector }) => (selector ? inSight(selector) : []));
  const stale = new Map(matching().map((element) => [element, textOf(element)]));
  if (stale.size) {
    scope.observe(() => {
      const present = matching();
      for (const [element, text] of stale) {
        if (!present.includes(element) || textOf(element) != text) stale.delete(element);
      }
    });
  }
  const hadText = new Set([...stale].flatMap(([element, text]) => (text ? [element] : [])));
  // Clearing an old message is a change, but no result.
  return (element) => !stale.has(element) && (!hadText.has(element) || !!textOf(element));
}

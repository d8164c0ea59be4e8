// Carrying a call across a navigation. Most clients lose a call when its page goes, so the call
// leaves a note, and the next page offers the outcome as a tool of its own.

import { fieldsOf } from "../form/fields";
import { leftovers } from "../form/fill";
import { findForm } from "../form/find";
import { isEmpty, type Value, valueOf } from "../form/values";
import { RESULT_TOOL } from "../messages";
import { Activity } from "../page/activity";
import { NOTE_KEY } from "../load_calls";
import { register } from "../platform/host";
import { now, Scope, startTimer, until } from "../platform/scope";
import { load, save } from "../platform/storage";
import { settings } from "../settings";
import { type Answer, answerOf } from "./answer";
import { record, type Write } from "./history";
import { awaitAnswer } from "./outcome";
import { report } from "./report";
import type { Before } from "./sight";
import type { Traffic } from "./traffic";

const SAME_NAVIGATION_MS = 1500;
const MOST_LOADING_MS = 3000;

interface Note {
  rule: number;
  write: Write;
  before: Before;
  /** The navigation's method, if it holds the form. Otherwise `traffic` may. */
  method?: string;
  traffic: Traffic;
  /** The fields that were empty until the call filled them, with their empty value. */
  emptyBefore: [string, Value][];
  isCounted?: boolean;
  leftAt: number;
  leftFrom?: string;
}

let offer: Scope | undefined;
let arrival: Promise<unknown> = Promise.resolve();

/** A new call must know what came of the last, and then makes that answer stale. */
export async function closeLastResult(): Promise<void> {
  await arrival;
  // Not at once: a client may be waiting on that tool for this very answer.
  const stale = offer;
  startTimer(() => stale?.end());
}

function offerResult(answer: Promise<Answer>): void {
  offer?.end();
  offer = register(
    {
      name: RESULT_TOOL,
      title: "Form result",
      description: "Tells what came of the form that led to this page. It sends nothing.",
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true, untrustedContentHint: true },
    },
    () => answer,
  );
}

const lostAnswer = ({ write, before }: Note) =>
  before.searchWords
    ? answerOf(write.tool, "error", { message: settings.mayRetry })
    : answerOf(write.tool, "unknown", { message: settings.unknown });

export function leaveNote(
  rule: Rule,
  sent: Pick<Note, "write" | "before" | "method" | "traffic">,
): void {
  const note: Note = {
    ...sent,
    traffic: {
      ...sent.traffic,
      request: sent.traffic.request && withoutText(sent.traffic.request),
    },
    rule: settings.rules.indexOf(rule),
    emptyBefore: [...(leftovers.get(rule.name) ?? [])].flatMap(([name, { before }]) =>
      isEmpty(before) ? [[name, before]] : [],
    ),
    leftAt: Date.now(),
    leftFrom: navigation?.currentEntry?.id,
  };
  save(NOTE_KEY, note);

  // The page may stay after all, as for a download, a 204, or a site that never answers.
  const scope = new Scope();
  const giveUp = () => {
    const answer = lostAnswer(note);
    if (load(NOTE_KEY)) save(NOTE_KEY, { ...note, isCounted: true });
    report(rule.name, answer.outcome);
    offerResult(Promise.resolve(answer));
  };
  const timer = startTimer(giveUp, rule.timeout * 1000);
  scope.atEnd(() => clearTimeout(timer));
  scope.listen(window, "pagehide", () => scope.end());
  // Another navigation has taken the place of ours, unless the page has sent the form anew.
  startTimer(() => {
    if (scope.hasEnded) return;
    scope.listen<NavigateEvent>(
      navigation,
      "navigate",
      (event) => event.destination.sameDocument || event.formData || save(NOTE_KEY),
    );
  });
}

const withoutText = ({ method, status, isRedirected }: NonNullable<Traffic["request"]>) => ({
  method,
  status,
  isRedirected,
});

export function offerResultOfLastPage(): void {
  const note = load<Note>(NOTE_KEY);
  if (!note) return;
  save(NOTE_KEY);
  const rule = settings.rules[note.rule];
  const cameFrom = navigation?.activation?.from?.id;
  const isOurNavigation =
    Math.abs(Date.now() - now() - note.leftAt) < SAME_NAVIGATION_MS &&
    (!cameFrom || cameFrom == note.leftFrom);
  if (!isOurNavigation || rule?.name != note.write.tool) return;

  const answer = readArrival(rule, note)
    .catch(() => undefined)
    .then((found = lostAnswer(note)) => {
      if (!note.before.searchWords) record(note.write, found);
      if (!note.isCounted) report(rule.name, found.outcome);
      return found;
    });
  arrival = answer;
  offerResult(answer);
}

async function readArrival(rule: Rule, note: Note): Promise<Answer | undefined> {
  const scope = new Scope();
  try {
    const activity = new Activity(scope);
    await until(() => document.readyState == "complete", MOST_LOADING_MS);
    const traffic = trafficOfArrival(note);
    const answer = await awaitAnswer({
      rule,
      before: note.before,
      activity,
      traffic: () => traffic,
      isOver: () => false,
    });
    if (answer?.outcome == "error") rememberLeftovers(rule, note);
    return answer;
  } finally {
    scope.end();
  }
}

function trafficOfArrival({ method, traffic }: Note): Traffic {
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const status = entry?.responseStatus || undefined;
  const isRedirected = !method || !!entry?.redirectCount;
  const page = { method: isRedirected ? "GET" : method, status, isRedirected, endedAt: now() };
  if (method) return { request: page, mayHaveLeft: true };
  // The page sent the form by script, and then went on. A failure of either counts.
  const request = traffic.request && { ...traffic.request, endedAt: now() };
  return { ...traffic, request: (status ?? 0) >= 400 ? page : request, mayHaveLeft: true };
}

/** A site that refuses a form shows it again with our values, which the next call must not keep. */
function rememberLeftovers(rule: Rule, { emptyBefore }: Note): void {
  const form = findForm(rule);
  const empty = new Map(emptyBefore);
  const fields = (form ? fieldsOf(form) : []).filter(({ name }) => empty.has(name));
  leftovers.set(
    rule.name,
    new Map(
      fields.map((field) => [
        field.name,
        { before: empty.get(field.name)!, after: valueOf(field) },
      ]),
    ),
  );
}

// Carrying a call across a navigation: leaving a note, and reading the next page by it.

import { fieldsOf } from "../form/fields";
import { leftovers } from "../form/fill";
import { findForm } from "../form/find";
import { isEmpty, type Value, valueOf } from "../form/values";
import { Activity } from "../page/activity";
import { withoutFragment } from "../page/address";
import { now, Scope, startTimer, until } from "../platform/scope";
import { load, save } from "../platform/storage";
import { report } from "../report";
import { NOTE_KEY, offerResult } from "../result_tool";
import { settings } from "../settings";
import { type Answer, answerOf } from "./answer";
import { record, type Write } from "./history";
import { awaitAnswer } from "./outcome";
import type { Before } from "./sight";
import type { Traffic } from "./traffic";

const MOST_LOADING_MS = 3000;

export interface Note {
  rule: number;
  write: Write;
  before: Before;
  /** The navigation's method, if it holds the form. Otherwise `traffic` may. */
  method?: string;
  url?: string;
  traffic: Traffic;
  /** The fields that were empty until the call filled them, with their empty value. */
  emptyBefore: [string, Value][];
  isCounted?: boolean;
  leftAt: number;
  leftFrom?: string;
}

const lostAnswer = ({ write, before }: Note) =>
  before.searchWords
    ? answerOf(write.tool, "error", { message: settings.mayRetry })
    : answerOf(write.tool, "unknown", { message: settings.unknown });

export function leaveNote(
  rule: Rule,
  sent: Pick<Note, "write" | "before" | "method" | "url" | "traffic">,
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
  // Another navigation has taken the place of ours.
  startTimer(() => {
    if (scope.hasEnded) return;
    scope.listen<NavigateEvent>(
      navigation,
      "navigate",
      (event) =>
        event.destination.sameDocument || event.destination.url == note.url || save(NOTE_KEY),
    );
  });
}

const withoutText = ({ method, status, isRedirected }: NonNullable<Traffic["request"]>) => ({
  method,
  status,
  isRedirected,
});

export async function answerOnArrival(rule: Rule, note: Note): Promise<Answer> {
  const answer = (await readArrival(rule, note).catch(() => undefined)) ?? lostAnswer(note);
  if (!note.before.searchWords) record(note.write, answer);
  if (!note.isCounted) report(rule.name, answer.outcome);
  return answer;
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

function trafficOfArrival({ method, url, traffic }: Note): Traffic {
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const status = entry?.responseStatus || undefined;
  // A browser counts no redirect that came by way of another site.
  const isElsewhere = !!url && withoutFragment(url) != withoutFragment(entry?.name ?? url);
  const isRedirected = !method || !!entry?.redirectCount || isElsewhere;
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

// Carrying a call across a navigation: leaving a note, and reading the next page by it.

import { emptyBefore, rememberLeftovers } from "../form/fill";
import type { Value } from "../form/values";
import { watchActivity } from "../page/activity";
import { withoutFragment } from "../page/address";
import { arrivalOf } from "../page/requests";
import { now, Scope, startTimer, until } from "../platform/scope";
import { load, save } from "../platform/storage";
import { report } from "../report";
import { NOTE_KEY, offerResult } from "../result_tool";
import { settings } from "../settings";
import { type Answer, lostAnswer } from "./answer";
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
  emptyBefore: [string, Value][];
  isCounted?: boolean;
  leftAt: number;
  leftFrom?: string;
}

export function leaveNote(
  rule: Rule,
  sent: Pick<Note, "write" | "before" | "method" | "url" | "traffic">,
): void {
  const { request } = sent.traffic;
  // Storage is no place for what was sent and answered.
  const kept = request && {
    method: request.method,
    status: request.status,
    isRedirected: request.isRedirected,
  };
  const note: Note = {
    ...sent,
    traffic: { ...sent.traffic, request: kept },
    rule: settings.rules.indexOf(rule),
    emptyBefore: emptyBefore(rule),
    leftAt: Date.now(),
    leftFrom: navigation?.currentEntry?.id,
  };
  save(NOTE_KEY, note);

  // The page may stay after all, as for a download, a 204, or a site that never answers.
  const scope = new Scope();
  const giveUp = () => {
    const answer = lostAnswer(rule.name, !!note.before.searchWords);
    if (load(NOTE_KEY)) save(NOTE_KEY, { ...note, isCounted: true });
    report(rule.name, answer.outcome);
    offerResult(Promise.resolve(answer));
  };
  const timer = startTimer(giveUp, rule.timeout * 1000);
  scope.listen(window, "pagehide", () => (clearTimeout(timer), scope.end()));
  // Another navigation has taken the place of ours.
  const onNavigate = ({ destination }: NavigateEvent) =>
    destination.sameDocument || destination.url == note.url || save(NOTE_KEY);
  startTimer(() => scope.hasEnded || scope.listen(navigation, "navigate", onNavigate));
}

export async function answerOnArrival(rule: Rule, note: Note): Promise<Answer> {
  const { before, write } = note;
  const scope = new Scope();
  const activity = watchActivity(scope);
  await until(() => document.readyState == "complete", MOST_LOADING_MS);
  const traffic = trafficOfArrival(note);
  const scene = { rule, before, activity, scope, traffic: () => traffic };
  const answer =
    (await awaitAnswer(scene).catch(() => undefined)) ??
    lostAnswer(rule.name, !!before.searchWords);
  scope.end();
  if (answer.outcome == "error") rememberLeftovers(rule, note.emptyBefore);
  if (!before.searchWords) record(write, answer);
  if (!note.isCounted) report(rule.name, answer.outcome);
  return answer;
}

function trafficOfArrival({ method, url, traffic }: Note): Traffic {
  const arrival = arrivalOf(performance);
  const { status } = arrival;
  const [entry] = performance.getEntriesByType("navigation");
  // A browser counts no redirect that came by way of another site.
  const isElsewhere = !!url && withoutFragment(url) != withoutFragment(entry?.name ?? url);
  const isRedirected = !method || arrival.isRedirected || isElsewhere;
  const page = { method: isRedirected ? "GET" : method, status, isRedirected, endedAt: now() };
  if (method) return { request: page, mayHaveLeft: true };
  // The page sent the form by script, and then went on. A failure of either counts.
  const request = traffic.request && { ...traffic.request, endedAt: now() };
  return { ...traffic, request: (status ?? 0) >= 400 ? page : request, mayHaveLeft: true };
}

// Waiting until a page has said what it has to say of a form, and putting that into an answer.

import { MESSAGES, NOTHING_SENT } from "../messages";
import { type Activity, MOST_BUSY_MS } from "../page/activity";
import { withoutFragment } from "../page/address";
import { readAhead } from "../page/page_lines";
import { cut } from "../page/text";
import { now, POLL_MS, type Scope, sleep } from "../platform/scope";
import { settings } from "../settings";
import { type Answer, answerOf, failureOf, listed } from "./answer";
import { decide, type Evidence, patienceFor, workToAwait } from "./decide";
import { hasSearchFailed } from "../search/failed_search";
import { recordSaid } from "./history";
import { hitsOn } from "../search/search_hits";
import { type Before, type InPlace, look, type Sight } from "./sight";
import type { Traffic } from "./traffic";

const RELOOK_MS = 250; // Styles can show a message with no change to the markup.

export interface Scene {
  rule: Rule;
  before: Before;
  activity: Activity;
  inPlace?: InPlace;
  traffic(): Traffic & { objection?: string };
  /** Once it has ended, there is no point in waiting. */
  scope: Scope;
}

type Findings = Sight & Omit<Evidence, "result" | "hits" | "refusal"> & Traffic;

/** Gives nothing if the scene was over first. */
export async function awaitAnswer(scene: Scene): Promise<Answer | undefined> {
  const { rule, before, activity } = scene;
  const startedAt = now();
  let sight: Sight | undefined;
  let lookedAt = 0;
  let lookedFor = "";
  for (;;) {
    await sleep(POLL_MS);
    await readAhead();
    if (scene.scope.hasEnded) return undefined;
    const traffic = scene.traffic();
    const { request } = traffic;
    const isOpen = !!request && !request.endedAt;
    const isLate = now() - startedAt > rule.timeout * 1000;
    const waited = now() - Math.max(startedAt, request?.endedAt ?? 0);
    const mayBeAtWork = waited < MOST_BUSY_MS;
    if (!isLate && (isOpen || (mayBeAtWork && activity.isChanging()))) continue;

    // Taken now, with the traffic, as the page goes on while we look for hits.
    const awaited = {
      nothing: false,
      "short timers": mayBeAtWork && activity.hasTimers(),
      "all work": activity.hasTimers(true) || (!request && activity.isLoading()),
    };
    const state = `${activity.version()} ${request?.endedAt}`;
    if (!sight || state != lookedFor || now() - lookedAt > RELOOK_MS) {
      sight = look(rule, before, traffic, scene.inPlace);
      if (before.searchWords && !sight.result)
        sight.hits = await hitsOn(document, {
          words: before.searchWords ?? [],
          url: before.url,
          controlNames: before.controls,
          shownBefore: before.text,
          wasAsked: !!request,
        });
      [lookedAt, lookedFor] = [now(), state];
    }
    const findings = findingsFrom(sight, traffic, scene);
    if (isLate || (waited >= patienceFor(findings) && !awaited[workToAwait(findings)])) {
      recordSaid(rule.name, sight.lines);
      return answerFrom(findings, scene);
    }
  }
}

function findingsFrom(sight: Sight, traffic: Traffic, { rule, before, inPlace }: Scene): Findings {
  const { request } = traffic;
  const hasList = !!(sight.hits ?? sight.result?.reading.items);
  // A form that only looks like a search shows itself to be a write by what it sends.
  const hasWritten = request
    ? !/^(GET|)$/.test(request.method)
    : traffic.mayHaveLeft && !sight.hasNews;
  return {
    ...sight,
    ...traffic,
    isRead: !!before.searchWords && (!!rule.readOnly || !hasWritten || hasList),
    isTimedOut: !!request && !request.endedAt,
    hasResults: !!rule.results[0],
    isContradictory:
      traffic.isContradictory ||
      (before.isInDoubt &&
        sight.isFormUnmoved &&
        !(sight.soundsGood || sight.refusal || sight.result)),
    mayYetBeFilled: sight.result?.reading.on_this_page === 0 && !(inPlace && request),
  };
}

function answerFrom(findings: Findings, { rule, before }: Scene): Answer {
  const { result, hits, refusal, isRead, request } = findings;
  const isSearchBroken =
    (result ? result.reading.on_this_page === 0 : !hits) &&
    hasSearchFailed(findings.words, request?.reply);
  const outcome = decide({ ...findings, isSearchBroken });
  const words = [findings.objection, findings.words].filter(Boolean).join(" ");
  const url =
    withoutFragment(location.href) == withoutFragment(before.url) ? undefined : location.href;
  const fields = outcome == "error" ? refusal?.fields : undefined;
  if (result?.outcome == outcome) {
    const { reading } = result;
    const borrowed =
      reading.message || reading.items || !words ? {} : { message: words, untrusted: true };
    return answerOf(rule.name, outcome, { ...reading, ...borrowed, fields, url });
  }
  if (outcome == "success") return answerOf(rule.name, outcome, { ...hits, url });

  const failure = failureOf(request?.status);
  const quoted = words && `The page shows: ${cut(words)}`;
  const sentences = {
    unknown: [settings.unknown, failure, quoted],
    continue: [MESSAGES.continue, quoted],
    sent: [words || (isRead ? MESSAGES.searched : MESSAGES.sent)],
    error: isRead
      ? [settings.mayRetry, failure, quoted]
      : [
          findings.mayHaveLeft ? "" : NOTHING_SENT,
          words || (fields && listed(fields)) || failure || MESSAGES.refused,
        ],
  }[outcome as string]!;
  const message = sentences.filter(Boolean).join(" ");
  return answerOf(rule.name, outcome, { message, fields, url, untrusted: !!words });
}

// Following one press of a button until the page has answered it, or has left.

import type { Activity } from "../page/activity";
import { MOST_BUSY_MS } from "../page/activity";
import { readAhead } from "../page/page_lines";
import { now, POLL_MS, type Scope, sleep } from "../platform/scope";
import { hasSearchFailed } from "../search/failed_search";
import { hitsOn, type Search, shortened } from "../search/search_hits";
import { patienceFor } from "../verdict/patience";
import type { Recording } from "../verdict/recording";
import { addressHash, type Snapshot } from "./snapshot";
import type { Submitted } from "./native_submit";
import type { Payload } from "./own_request";
import { wordsWithHashes } from "./phrases";
import { type Observed, record } from "./record";

const LOOK_AGAIN_MS = 250; // Styles can show a message with no change to the markup.

export interface Attempt {
  /** Once it has ended, nobody waits for the page's answer any more. */
  scope: Scope;
  activity: Activity;
  deadline: number;
  /** What marks a request as the form's. A press on an earlier page has none. */
  payload?: Payload;
  submitted?: Submitted;
  /** True once its navigation has begun. The page may stay all the same, as for a download. */
  isLeaving?: boolean;
  /** How things stand at this moment. */
  observe(): Observed;
}

/** Gives nothing if the attempt ended first. */
export async function awaitRecording(attempt: Attempt): Promise<Recording | undefined> {
  const { scope, activity } = attempt;
  let quietSince = now();
  let last: { recording: Recording; at: number; state: string } | undefined;
  for (;;) {
    await sleep(POLL_MS);
    await readAhead();
    if (scope.hasEnded) return undefined;
    const observed = attempt.observe();
    const { request } = observed.traffic;
    const isLate = now() > attempt.deadline;
    if (attempt.isLeaving) {
      const unanswered = { request: { method: "", isOpen: true }, mayHaveLeft: true };
      if (isLate) return record({ ...observed, traffic: unanswered });
      continue;
    }
    if (request?.isOpen) quietSince = now();
    const waited = now() - quietSince;
    const mayBeAtWork = waited < MOST_BUSY_MS;
    if (!isLate && (request?.isOpen || (mayBeAtWork && activity.isChanging()))) continue;

    // This is noted before we look, as the page goes on while we search it for hits.
    const isPending = {
      nothing: false,
      "short timers": mayBeAtWork && activity.hasTimers(),
      "all work": activity.hasTimers(true) || (!request && activity.isLoading()),
    };
    const state = JSON.stringify([activity.version(), observed.traffic, observed.press.button]);
    if (!last || last.state != state || now() - last.at > LOOK_AGAIN_MS) {
      last = { recording: await recordWithHits(observed), at: now(), state };
    }
    const { ms, awaits } = patienceFor(last.recording);
    const isDone = isLate || (waited >= ms && !isPending[awaits]);
    if (isDone && !scope.hasEnded && !attempt.isLeaving) return last.recording;
  }
}

async function recordWithHits(observed: Observed): Promise<Recording> {
  const { filling, press, traffic, reply } = observed;
  const recording = record(observed);
  if (!filling.searchWords) return recording;
  const { result, lines } = recording;
  const search = searchOf(filling.searchWords, press.before, !!traffic.request);
  if (result) result.reading = shortened(result.reading, search.words, document);
  const hits = result ? undefined : await hitsOn(document, search);
  const foundNothing = result ? result.reading.on_this_page === 0 : !hits;
  const words = lines.map(({ text }) => text).join(" ");
  return { ...recording, hits, isSearchBroken: foundNothing && hasSearchFailed(words, reply) };
}

export const searchOf = (wordHashes: number[], before: Snapshot, wasAsked: boolean): Search => ({
  words: wordsWithHashes(wordHashes),
  url: addressHash() == before.address ? location.href : "",
  path: before.path,
  controlNames: before.controlNames,
  shownBefore: before.lines,
  wasAsked,
});

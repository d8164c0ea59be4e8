// The tool `form_result`. Most clients lose a call when its page goes, so the call leaves a note,
// and the next page offers the outcome as a tool of its own.

import { answerOnArrival } from "./call";
import type { Note } from "./call/next_page";
import { RESULT_TOOL } from "./messages";
import { ownFrame, register } from "./platform/host";
import { now, type Scope, startTimer } from "./platform/scope";
import { load, save } from "./platform/storage";
import { settings } from "./settings";

const SAME_NAVIGATION_MS = 1500;

/** Frames of one site share their storage. */
export const NOTE_KEY = "note:" + (ownFrame ? `frame ${window.name}` : "");

let offer: Scope | undefined;
let lastAnswer: Promise<unknown> = Promise.resolve();

export function offerResult(answer: Promise<unknown>): void {
  lastAnswer = answer;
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

/** A new call must know what came of the last, and then makes that answer stale. */
export async function closeLastResult(): Promise<void> {
  await lastAnswer;
  // Not at once: a client may be waiting on that tool for this very answer.
  const stale = offer;
  startTimer(() => stale?.end());
}

/** The tool is there at once, for a client that lists tools only once. Its answer takes longer. */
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
  const lost = { tool: rule.name, outcome: "unknown", message: settings.unknown };
  offerResult(answerOnArrival(rule, note).catch(() => lost));
}

// The tab's last call. It is plain data, so that the next page can carry on with it, and it holds
// hashes of the input, never the input.

import type { Value } from "../form/model";
import { ownFrame } from "../platform/host";
import { clock } from "../platform/scope";
import { load, save } from "../platform/storage";
import { report } from "../report";
import { settings } from "../settings";
import { wasRead } from "../verdict/delivery";
import type { Recording, Traffic } from "../verdict/recording";
import type { Answer } from "./answer";
import { withoutEchoes } from "./echoes";
import { recordOutcome, type Write } from "./repeats";
import type { FormSnapshot, Snapshot } from "./snapshot";

const KEY = "lastCall";
const KEPT_MS = 3_600_000;

/** The frames of one site share their storage. */
export const THIS_FRAME = ownFrame ? `frame ${window.name}` : "";

export interface LastCall {
  tool: string;
  /** Several rules may share the tool's name. */
  ruleIndex: number;
  frame: string;
  at: number;
  answer: Answer;
  /** What the page gave to `respondWith`. The agent gets it in place of our answer. */
  pagesAnswer?: unknown;
  /** Absent if the call was refused before it filled anything. */
  filling?: Filling;
  /** Set while a press is being followed: the time by which it must have its answer. */
  busyUntil?: number;
  /** Set while the form's navigation is under way. */
  departure?: Departure;
}

export interface Filling {
  /** The form as the call left it. */
  form: FormSnapshot;
  /** The hash of the path where the form was last seen. */
  path: number;
  /** The fields that were empty before the call, which the next call must empty again. */
  emptyBefore: [string, Value][];
  /** The hash of what each filled field held before the call. */
  valuesBefore: Record<string, number>;
  /** The hashes of the words that a read looks for. A write has none. */
  searchWords?: number[];
  write: Write;
}

/** One press of a button, and the page as it was just before. */
export interface Press extends Pick<Recording, "pressedBy" | "button"> {
  before: Snapshot;
  /** True if an earlier press of this call may have sent the form. */
  wasInDoubt: boolean;
}

export interface Departure extends Press {
  /** What had left the page before it went. */
  traffic: Traffic;
  /** The navigation's method, if the navigation itself holds the form. */
  method?: string;
  /** The hash of the address that it set out for. */
  address?: number;
  /** Absent until the navigation has really begun. */
  leftAt?: number;
  /** The id of the history entry that it left. */
  leftFrom?: string;
}

/** The whole answer, which only this page knows. */
let savedHere: Pick<LastCall, "at" | "answer"> | undefined;
let announceChange = () => {};
let change = new Promise<void>((changed) => (announceChange = changed));

/** Resolves as soon as the call is saved again. */
export const nextChange = (): Promise<void> => change;

export function loadCall(): LastCall | undefined {
  const call = load<LastCall>(KEY);
  if (!call || clock() - call.at >= KEPT_MS) return undefined;
  return call.at == savedHere?.at ? { ...call, answer: savedHere.answer } : call;
}

export function saveCall(call: LastCall): void {
  call.at = clock();
  savedHere = { at: call.at, answer: call.answer };
  save(KEY, { ...call, answer: withoutEchoes(call.answer) });
  announceChange();
  change = new Promise((changed) => (announceChange = changed));
}

export const newCall = (rule: Rule, answer: Answer, filling?: Filling): LastCall => ({
  tool: rule.name,
  ruleIndex: settings.rules.indexOf(rule),
  frame: THIS_FRAME,
  at: clock(),
  answer,
  filling,
});

/** The config may have changed between two pages. */
export const ruleOf = ({ tool, ruleIndex }: LastCall): Rule | undefined =>
  [settings.rules[ruleIndex], ...settings.rules].find((rule) => rule?.name == tool);

/** Gives the call its next answer, and counts it. A filled form counts as `waiting` only once. */
export function conclude(call: LastCall, answer: Answer, recording?: Recording): void {
  const isNew = answer != call.answer;
  call.answer = answer;
  call.busyUntil = undefined;
  const { filling } = call;
  // A form that only looked like a search has shown itself to be a write.
  const wasWrite = !filling?.searchWords || (recording && !wasRead(recording));
  if (isNew && filling && wasWrite) recordOutcome(filling.write, answer);
  saveCall(call);
  if (isNew && answer.outcome != "waiting") report(call.tool, answer.outcome, recording);
}

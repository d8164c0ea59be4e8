// Whether a page is still at work on what we did: its timers, its requests and its changes.
// Waiting for these takes the place of waiting for a fixed time.

import { nextTask, now, type Scope, until } from "../platform/scope";
import { type Requests, watchRequests } from "./requests";

const QUIET_MS = 35; // A page that is still for two frames has stopped changing.
const LONGEST_DEBOUNCE_MS = 600;
const LONGEST_ECHO_MS = 5000; // A longer timer is no answer to a gesture.
const LONGEST_CHAIN = 3; // Beyond this, timers that set timers are a clock.
const MOST_CHANGES = 3; // An element that changes more often is an animation.
export const MOST_BUSY_MS = 2500;

type Runner = (action: () => void) => void;

export interface Activity {
  requests: Requests;
  /** Goes up with each change to the page. */
  version(): number;
  /** Runs a gesture of ours, whose timers are then known to answer it. */
  cause(gesture: () => unknown): void;
  /** Forgets all that the page has done so far. */
  restart(): void;
  isLoading(): boolean;
  isChanging(): boolean;
  /** Long timers mostly hide a message again, so they count only where nothing has happened yet. */
  hasTimers(longToo?: boolean): boolean;
}

/** `runTimer` wraps the callback of each timer that a gesture set off. */
export function watchActivity(scope: Scope, runTimer: Runner = (action) => action()): Activity {
  const timersDue = new Map<unknown, { due: number; isShort: boolean }>();
  let changes = new WeakMap<Node, number>();
  let version = 0;
  let chain = 0;
  let stirredAt = now();
  let changedAt = stirredAt;
  const stir = () => (stirredAt = changedAt = now());
  const requests = watchRequests(scope, stir);

  function cause(gesture: () => unknown, depth = 1): void {
    const outer = chain;
    chain = depth;
    try {
      gesture();
    } finally {
      chain = outer;
      stir();
    }
  }

  scope.observe((records) => {
    version++;
    for (const target of new Set(records.map((record) => record.target))) {
      const count = (changes.get(target) ?? 0) + 1;
      changes.set(target, count);
      // A list that grows bit by bit goes on changing one element.
      const grows = (each: MutationRecord) =>
        each.target == target && !each.removedNodes.length && each.addedNodes.length > 0;
      if (count <= MOST_CHANGES || records.some(grows)) changedAt = now();
    }
  });
  scope.replace(window as Window, "setTimeout", (setTimer, args) => {
    const [callback, delay] = args;
    const ms = Number(delay) || 0;
    const isAnEcho = chain ? chain <= LONGEST_CHAIN : now() - stirredAt < QUIET_MS;
    if (!isAnEcho || ms > LONGEST_ECHO_MS) return setTimer();
    if (chain && typeof callback == "function") {
      const depth = chain + 1;
      args[0] = (...rest: unknown[]) =>
        runTimer(() => cause(() => callback.apply(window, rest), depth));
    }
    const id = setTimer();
    timersDue.set(id, { due: now() + ms, isShort: ms <= LONGEST_DEBOUNCE_MS });
    return id;
  });
  scope.replace(window as Window, "clearTimeout", (clear, [id]) => (timersDue.delete(id), clear()));

  const isLoading = () =>
    requests.all.some(({ url, endedAt }) => !endedAt && url.startsWith(location.origin));
  return {
    requests,
    cause,
    restart() {
      requests.all = [];
      changes = new WeakMap();
      timersDue.clear();
      stir();
    },
    isLoading,
    version: () => version,
    isChanging: () => isLoading() || now() - changedAt < QUIET_MS,
    hasTimers: (longToo) =>
      [...timersDue.values()].some(
        ({ due, isShort }) => (isShort || longToo) && now() < due + QUIET_MS,
      ),
  };
}

export async function settle(activity: Activity): Promise<void> {
  await nextTask();
  await until(() => !activity.isChanging() && !activity.hasTimers(), MOST_BUSY_MS);
}

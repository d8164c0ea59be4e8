// Whether a page is still at work on what we did: its timers, its requests and its changes.
// Waiting for these takes the place of waiting for a fixed time.

import { nextTask, now, type Scope, until } from "../platform/scope";
import { Requests } from "./requests";

const QUIET_MS = 35; // Two frames.
const LONGEST_DEBOUNCE_MS = 600;
const LONGEST_ECHO_MS = 5000; // A longer timer is no answer to a gesture.
const LONGEST_CHAIN = 3; // Beyond this, timers that set timers are a clock.
const MOST_CHANGES = 3; // And an element that changes more often is an animation.
export const MOST_BUSY_MS = 2500;

type Runner = <T>(action: () => T) => T;

export class Activity {
  readonly requests: Requests;
  /** Goes up with each change to the page. */
  version = 0;
  private stirredAt = now();
  private changedAt = now();
  private chain = 0;
  private timersDue = new Map<unknown, { due: number; isShort: boolean }>();

  /** `runTimer` wraps the callback of each timer that a gesture set off. */
  constructor(scope: Scope, runTimer: Runner = (action) => action()) {
    this.requests = new Requests(scope, () => (this.stirredAt = this.changedAt = now()));
    this.watchTimers(scope, runTimer);
    const changes = new WeakMap<Node, number>();
    scope.observe((records) => {
      this.version++;
      for (const target of new Set(records.map((record) => record.target))) {
        const count = (changes.get(target) ?? 0) + 1;
        changes.set(target, count);
        // A list that grows bit by bit goes on changing one element.
        const grows =
          count > MOST_CHANGES &&
          records.some(
            (each) => each.target == target && !each.removedNodes[0] && each.addedNodes[0],
          );
        if (count <= MOST_CHANGES || grows) this.changedAt = now();
      }
    });
  }

  cause<T>(gesture: () => T, chain = 1): T {
    const outer = this.chain;
    this.chain = chain;
    try {
      return gesture();
    } finally {
      this.chain = outer;
      this.stirredAt = this.changedAt = now();
    }
  }

  get isLoading(): boolean {
    return this.requests.all.some(
      ({ url, endedAt }) => !endedAt && url.startsWith(location.origin),
    );
  }

  get isChanging(): boolean {
    return this.isLoading || now() - this.changedAt < QUIET_MS;
  }

  /** Long ones mostly hide a message again, so they count only where nothing has happened yet. */
  hasTimers(longToo = false): boolean {
    return [...this.timersDue.values()].some(
      ({ due, isShort }) => (isShort || longToo) && now() < due + QUIET_MS,
    );
  }

  async settle(): Promise<void> {
    await nextTask();
    await until(() => !this.isChanging && !this.hasTimers(), MOST_BUSY_MS);
  }

  private watchTimers(scope: Scope, runTimer: Runner): void {
    scope.replace(window as Window, "setTimeout", (setTimer, args) => {
      const [callback, delay] = args;
      const ms = Number(delay) || 0;
      const { chain } = this;
      const isAnEcho = chain ? chain <= LONGEST_CHAIN : now() - this.stirredAt < QUIET_MS;
      if (chain && isAnEcho && ms <= LONGEST_ECHO_MS && typeof callback == "function") {
        args[0] = (...rest: unknown[]) =>
          runTimer(() => this.cause(() => callback.apply(window, rest), chain + 1));
      }
      const id = setTimer();
      if (isAnEcho && ms <= LONGEST_ECHO_MS) {
        this.timersDue.set(id, { due: now() + ms, isShort: ms <= LONGEST_DEBOUNCE_MS });
      }
      return id;
    });
    scope.replace(window as Window, "clearTimeout", (clear, [id]) => {
      this.timersDue.delete(id);
      return clear();
    });
  }
}

// Acting on a page while we fill a form, and waiting for the page to answer.

import { settle, watchActivity } from "../page/activity";
import { nextTask, now, type Scope, until } from "../platform/scope";
import type { Form } from "./form";
import { heldBack, holdBack } from "./hold_back";
import type { Value } from "./model";

const LONGEST_FILLING_MS = 14_000; // A whole call may take 20 seconds.

export interface PageDriver {
  /** Runs a gesture, and takes note of what the page sets off in answer. */
  act(gesture: () => unknown): void;
  /** Lets the page's queued work run. */
  pause(): Promise<unknown>;
  /** Waits until the page has finished what our gestures set off. */
  settle(): Promise<unknown>;
  /** True while a request of the page is under way. */
  isLoading(): boolean;
  /** Gives what the condition gave, which is falsy if it never held. */
  waitFor<T>(condition: () => T, mostMs: number): Promise<T>;
  /** False once the call's time is up, or the person has begun to act. */
  mayGoOn(): boolean;
  /** In a search box, the list is of suggestions, and leaving the box may close the hits. */
  isSearching: boolean;
}

/** How it went to put a value into a field. */
export interface Outcome {
  /** What the field showed when we saw that it had taken the value, in words of its own. */
  shows?: Value;
  /** Why the value is refused, should the page not hold it. */
  fault?: string;
  /** The widget did not answer at all. */
  isUnfillable?: boolean;
}

/** Until the scope ends, the page cannot send the form. `meanwhile` is other work of ours to wait for. */
export function drivePage(
  scope: Scope,
  form: Form | undefined,
  isSearching: boolean,
  meanwhile: unknown,
): PageDriver {
  const activity = watchActivity(scope, (action) => heldBack(action, form));
  holdBack(scope, form);
  const deadline = now() + LONGEST_FILLING_MS;
  // Once the person acts we wait for nothing, and so are done before their click lands.
  let hasPersonActed = false;
  const personActs = new Promise<void>((acted) => {
    for (const type of ["pointerdown", "keydown"]) {
      scope.listen(window, type, ({ isTrusted }) => {
        hasPersonActed ||= isTrusted;
        if (isTrusted) acted();
      });
    }
  });
  const mayGoOn = () => !hasPersonActed && now() < deadline;
  return {
    act: activity.cause,
    pause: () => Promise.race([nextTask(), personActs]),
    settle: () =>
      mayGoOn()
        ? Promise.race([Promise.all([settle(activity), meanwhile]), personActs])
        : Promise.race([nextTask(), personActs]),
    async waitFor(condition, mostMs) {
      await Promise.race([until(() => !mayGoOn() || condition(), mostMs, 16), personActs]);
      return condition();
    },
    isLoading: activity.isLoading,
    mayGoOn,
    isSearching,
  };
}

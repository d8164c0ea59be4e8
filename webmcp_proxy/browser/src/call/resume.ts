// The one watch that a page has at a time, and taking it up again on a page that comes later.

import { beginReading } from "../page/page_lines";
import type { Scope } from "../platform/scope";
import { lostAnswer } from "./answer";
import { conclude, type LastCall, loadCall, ruleOf, THIS_FRAME } from "./last_call";
import { hasArrivedBy } from "./navigation";
import { pathHash } from "./snapshot";
import { maySendAgain, Watch } from "./watch";

let watch: Watch | undefined;
let ownScope: Scope | undefined;

export function stopWatch(): void {
  watch?.end();
  ownScope?.end();
  watch = ownScope = undefined;
}

/** `scope` ends when the next watch begins. */
export function startWatch(call: LastCall, rule: Rule, scope?: Scope): Watch {
  stopWatch();
  ownScope = scope;
  return (watch = new Watch(call, call.filling!, rule));
}

/** Watches the last call's form, if it is on this page and may still be sent. False if not. */
export function resumeWatch(): boolean {
  const call = loadCall();
  const rule = call && ruleOf(call);
  if (!rule || !call.filling || call.frame != THIS_FRAME) return false;

  const { departure, filling } = call;
  if (departure && hasArrivedBy(departure)) {
    void startWatch(call, rule).arrive(departure);
    return true;
  }
  if (departure ?? call.busyUntil) {
    // The form led to a page without our script, or the tab went elsewhere before its answer.
    const wasDetour = departure?.button == "other" || call.answer.outcome == "unknown";
    call.departure = undefined;
    conclude(call, wasDetour ? call.answer : lostAnswer(call.tool, !!filling.searchWords));
  }
  if (!maySendAgain(call) || filling.path != pathHash()) return false;
  const resumed = startWatch(call, rule);
  void beginReading();
  if (call.answer.outcome == "waiting") resumed.markWaiting();
  return call.answer.outcome == "waiting";
}

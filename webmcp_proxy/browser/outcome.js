// What became of a submit that did not lead to another page.

import { listen, observe, sleep } from "./common.js";
import { watchRequests } from "./requests.js";
import { mayHold, readResult, shown, textOf } from "./results.js";

/**
 * The function returned gives the result that has come since, if there is one.
 * @type {(rule: Rule, until: AbortController) => (sent: Sent) => Json | undefined}
 */
export const watchResults = (rule, until) => {
  const url = location.href;
  /** @param {Result} result */
  const matches = ({ selector }) => (selector ? shown(selector) : []);
  // An element is stale while it stays as it was, and so says nothing about this submit.
  let stale = rule.results.map(matches);
  const changed = new Set();
  const observer = observe((records) => {
    stale = rule.results.map((result, index) =>
      matches(result).filter((each) => stale[index].includes(each)),
    );
    for (const { type, target } of records) {
      for (const each of stale.flat())
        if (type != "attributes" && each.contains(target)) changed.add(each);
    }
  });
  until.signal.addEventListener("abort", () => observer.disconnect());

  return (sent) => {
    for (const [index, result] of rule.results.entries()) {
      // Clearing an old message is a change, but no result.
      const fresh = matches(result).filter(
        (each) =>
          !stale[index].includes(each) || (changed.has(each) && (result.items || textOf([each]))),
      );
      const isNews = result.selector
        ? fresh[0]
        : location.href != url || (result.status[0] && sent.status);
      if (isNews && mayHold(result, sent)) return readResult(rule.name, result, fresh[0] && fresh);
    }
  };
};

/**
 * Call just before submitting. `result` gives the result, the page's own reason for refusing the
 * form, or nothing if neither came in time. If another page loads it never ends, and Chromium
 * answers with that page's JSON-LD.
 * @type {(rule: Rule, call: Call, objection: () => string) => Watch}
 */
export const watchSubmit = (rule, { reads, input, lookSinceFilling }, objection) => {
  const until = new AbortController();
  const sent = watchRequests(reads ? "GET" : "POST", input, until);
  const look = lookSinceFilling ?? watchResults(rule, until);
  const deadline = Date.now() + rule.timeout * 1000;
  let isLeaving = false;
  for (const type of ["navigate", "navigatesuccess", "navigateerror"]) {
    listen(
      type,
      until,
      (event) => (isLeaving = event.destination?.sameDocument === false),
      navigation,
    );
  }
  listen("pagehide", until, () => until.abort());
  const settle = async () => {
    for (let quietLooks = 0; Date.now() < deadline;) {
      await sleep(50);
      if (until.signal.aborted) await new Promise(() => {});
      const now = sent();
      const { status = 200, isSeen } = now;
      // While its request is open, a page shows "Loading" or an emptied list, and no result.
      quietLooks = now.isOpen || isLeaving ? 0 : quietLooks + 1;
      const result = quietLooks > 2 && look(now);
      // A list may also be emptied well before its request starts.
      if (result && (result.on_this_page != 0 || isSeen || quietLooks > 20)) return result;
      if (quietLooks < 21) continue;
      if (!isSeen && objection()) return objection();
      if (!status || status > 399 || (isSeen && !rule.results[0])) return;
    }
  };
  return {
    sent,
    look: () => (sent().isOpen ? undefined : look(sent())),
    result: settle(),
    end: () => until.abort(),
  };
};

// What became of a submit that did not lead to another page.

import { intercept, listen, observe, sleep } from "./common.js";
import { mayHold, readResult, shown, textOf } from "./results.js";

/**
 * The function returned gives the result so far, if there is one.
 * @type {(rule: Rule, sent: Sent, until: AbortController) => () => Json | undefined}
 */
const watchResults = (rule, sent, until) => {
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
  until.signal.onabort = () => observer.disconnect();

  return () => {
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
 * Count in `sent` the requests that the page starts, and note the one that carries the form.
 * @type {(sent: Sent, until: AbortController) => void}
 */
const watchRequests = (sent, until) => {
  /** @type {unknown} */
  let carrier;
  /** @type {(method: string, url: string) => (status: number) => void} */
  const begin = (method, url) => {
    /** @param {number} status */
    const end = (status) => {
      sent.open--;
      if (carrier == end) sent.status = status;
    };
    sent.open++;
    method = method.toUpperCase();
    // The site's first write, or else its first read. Other hosts are mostly analytics.
    const isOwn = URL.parse(url, document.baseURI)?.origin == location.origin;
    if (isOwn && (!carrier || (sent.method == "GET" && method != "GET"))) {
      carrier = end;
      sent.method = method;
      delete sent.status;
    }
    return end;
  };
  intercept(window, "fetch", until, (call, [request, options]) => {
    const end = begin(options?.method ?? request?.method ?? "GET", request?.url ?? request);
    /** @type {Promise<Response>} */
    const response = call();
    response.then(
      ({ status }) => end(status || 200),
      () => end(0),
    );
    return response;
  });
  intercept(XMLHttpRequest.prototype, "open", until, (call, [method, url], request) => {
    const end = begin(method, url);
    listen("loadend", until, () => end(request.status), request);
    return call();
  });
};

/**
 * Call just before submitting. `result` gives the result, or nothing if none came in time.
 * If another page loads it never ends, and Chromium answers with that page's JSON-LD.
 * @type {(rule: Rule, method: string) => Watch}
 */
export const watchSubmit = (rule, method) => {
  const until = new AbortController();
  /** @type {Sent} */
  const sent = { method, open: 0 };
  const look = watchResults(rule, sent, until);
  const deadline = Date.now() + rule.timeout * 1000;
  let isLeaving = false;
  watchRequests(sent, until);
  for (const type of ["navigate", "navigatesuccess", "navigateerror"]) {
    listen(
      type,
      until,
      (event) => (isLeaving = event.destination?.sameDocument === false),
      navigation,
    );
  }
  const settle = async () => {
    for (let quietLooks = 0; Date.now() < deadline && !until.signal.aborted;) {
      await sleep(50);
      // While its request is open, a page shows "Loading" or an emptied list, and no result.
      quietLooks = sent.open || isLeaving ? 0 : quietLooks + 1;
      const result = quietLooks > 2 && look();
      if (result) return result;
      const { status = 200 } = sent;
      if (quietLooks > 20 && (!status || status > 399 || (sent.status && !rule.results[0]))) return;
    }
  };
  return {
    sent,
    look: () => (sent.open ? undefined : look()),
    result: settle(),
    end: () => until.abort(),
  };
};

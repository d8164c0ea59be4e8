// Answering a search from its page's HTML, which spares the agent a second call.

import { mayHold, readResult, saysItsText, shown } from "../page/results";
import { textOf } from "../page/text";
import { settings } from "../settings";
import { type Answer, answerOf } from "./answer";
import { hitsOn } from "./search_hits";
import type { Before } from "./sight";

/** Unlike `fetch`, this decodes and parses a page as a browser does, and needs no Trusted Types. */
function fetchPage(
  url: string,
  seconds: number,
  signal: AbortSignal,
): Promise<XMLHttpRequest & { isLate?: boolean }> {
  const request = new XMLHttpRequest();
  request.open("GET", url);
  request.setRequestHeader("accept", "text/html");
  request.responseType = "document";
  request.timeout = seconds * 1000;
  request.ontimeout = () => Object.assign(request, { isLate: true });
  signal.addEventListener("abort", () => request.abort());
  request.send();
  return new Promise((resolve) => (request.onloadend = () => resolve(request)));
}

/** Nothing if the HTML has no list: a script may yet build one, or a stylesheet show a message. */
export async function answerFromHtml(
  rule: Rule,
  before: Before,
  address: string,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const {
    status,
    responseXML: page,
    responseURL: url,
    isLate,
  } = await fetchPage(address, rule.timeout, signal);
  const hasResultForIt = rule.results.some((result) => result.status.includes(status));
  if (isLate || signal.aborted || (status >= 500 && !hasResultForIt)) {
    const failure = status ? ` The site answered with status ${status}.` : "";
    return answerOf(rule.name, "error", { message: settings.mayRetry + failure });
  }
  if (!page?.body || status >= 400) return undefined;

  const results = rule.results.filter((result) => mayHold(result, { method: "GET", status }, url));
  for (const result of results) {
    const matches = result.selector ? shown(result.selector, [page]) : undefined;
    if (
      matches?.length === 0 ||
      (result.text && !saysItsText(result, textOf(...(matches ?? [page.body]))))
    )
      continue;
    const reading = readResult(result, page, matches);
    return reading.on_this_page
      ? answerOf(rule.name, result.outcome, { ...reading, url })
      : undefined;
  }
  const hits = hitsOn(page, before, true);
  return hits && answerOf(rule.name, "success", { ...hits, url });
}

// Answering a search from its page's HTML, which spares the agent a second call.

import { shown } from "../page/results";
import { textOf } from "../page/text";
import { settings } from "../settings";
import { type Answer, answerOf, failureOf } from "./answer";
import { matchingResult } from "./matching";
import { hitsOn } from "../search/search_hits";
import type { Before } from "./sight";

/** Nothing if the HTML has no list: a script may yet build one, or a stylesheet show a message. */
export async function answerFromHtml(
  rule: Rule,
  before: Before,
  address: string,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  // Unlike `fetch`, this decodes and parses a page as a browser does, and needs no Trusted Types.
  const request = new XMLHttpRequest();
  let isLate = false;
  request.open("GET", address);
  request.setRequestHeader("accept", "text/html");
  request.responseType = "document";
  request.timeout = rule.timeout * 1000;
  request.ontimeout = () => (isLate = true);
  signal.onabort = () => request.abort();
  request.send();
  await new Promise((done) => (request.onloadend = done));

  const { status, responseXML: page } = request;
  const hasResultForIt = rule.results.some((result) => result.status.includes(status));
  if (isLate || signal.aborted || (status >= 500 && !hasResultForIt)) {
    return answerOf(rule.name, "error", {
      message: `${settings.mayRetry} ${failureOf(status)}`.trim(),
    });
  }
  if (!page?.body || status >= 400) return undefined;

  const result = matchingResult(rule, {
    page,
    method: "GET",
    status,
    hasMoved: true,
    newText: () => textOf(page.body),
    select: (selector) => shown(selector, [page]),
  });
  const hits = result
    ? result.reading
    : await hitsOn(page, {
        words: before.searchWords ?? [],
        url: before.url,
        controlNames: before.controls,
        shownBefore: before.text,
        wasAsked: true,
      });
  return hits?.on_this_page
    ? answerOf(rule.name, result?.outcome ?? "success", { ...hits, url: page.URL })
    : undefined;
}

// Answering a search from its page's HTML, which spares the agent a second call.

import { shown } from "../page/results";
import { textOf } from "../page/text";
import type { Scope } from "../platform/scope";
import { hitsOn, shortened } from "../search/search_hits";
import { settings } from "../settings";
import { type Answer, answerOf, failureOf } from "./answer";
import { searchOf } from "./attempt";
import { matchingResult } from "./matching";
import type { Observed } from "./record";

/** Gives nothing if the HTML has no list: a script may yet build one, or a style show a message. */
export async function answerFromHtml(
  { rule, filling, press }: Observed,
  address: string,
  scope: Scope,
): Promise<Answer | undefined> {
  const search = searchOf(filling.searchWords ?? [], press.before, true);
  // Unlike `fetch`, this decodes and parses a page as a browser does, and needs no Trusted Types.
  const request = new XMLHttpRequest();
  request.open("GET", address);
  request.setRequestHeader("accept", "text/html");
  request.responseType = "document";
  scope.atEnd(() => request.abort());
  request.send();
  await new Promise((done) => (request.onloadend = done));

  const { status, responseXML: page } = request;
  const hasResultForIt = rule.results.some((result) => result.status.includes(status));
  if (status >= 500 && !hasResultForIt) {
    return answerOf(rule.name, "error", { message: `${settings.mayRetry} ${failureOf(status)}` });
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
  const hits = result ? shortened(result.reading, search.words, page) : await hitsOn(page, search);
  return hits?.on_this_page
    ? answerOf(rule.name, result?.outcome ?? "success", { ...hits, url: page.URL })
    : undefined;
}

// Answering a search from its page's HTML, which spares the agent a second call.

import { parseUrl, withoutFragment } from "../page/address";
import { shown } from "../page/results";
import { textOf } from "../page/text";
import { all, attribute } from "../platform/dom";
import type { Scope } from "../platform/scope";
import { hitsOn, shortened } from "../search/search_hits";
import { settings } from "../settings";
import { type Answer, answerOf, failureOf } from "./answer";
import { searchOf } from "./attempt";
import { matchingResult } from "./matching";
import type { Observed } from "./record";

export interface Fetched {
  /** Absent if the HTML has no list: a script may yet build one, or a style show a message. */
  answer?: Answer;
  /** Where the search has led. To go there spares the site a second search, which some refuse. */
  address: string;
}

export async function fetchSearch(
  observed: Observed,
  address: string,
  scope: Scope,
): Promise<Fetched> {
  let request = await fetchPage(address, scope);
  const onward = refreshTargetOf(request.responseXML);
  if (onward) request = await fetchPage(onward, scope);
  const hasMoved = request.responseURL && request.responseURL != withoutFragment(address);
  return {
    answer: await answerFrom(request, observed),
    address: hasMoved ? request.responseURL : address,
  };
}

/** Unlike `fetch`, this decodes and parses a page as a browser does, and needs no Trusted Types. */
async function fetchPage(address: string, scope: Scope): Promise<XMLHttpRequest> {
  const request = new XMLHttpRequest();
  request.open("GET", address);
  request.setRequestHeader("accept", "text/html");
  request.responseType = "document";
  scope.atEnd(() => request.abort());
  request.send();
  await new Promise((done) => (request.onloadend = done));
  return request;
}

/** The address on this site to which a page such as "Searching…" soon sends the visitor. */
function refreshTargetOf(page: Document | null): string | undefined {
  const [refresh] = page ? all("head>meta[http-equiv=refresh i]", page) : [];
  const target =
    refresh && /^\s*\d\s*;\s*url=['"]?([^'"]+)/i.exec(attribute(refresh, "content"))?.[1];
  const url = target ? parseUrl(target, page!.URL) : undefined;
  return url?.origin == location.origin ? url.href : undefined;
}

async function answerFrom(
  request: XMLHttpRequest,
  { rule, filling, press }: Observed,
): Promise<Answer | undefined> {
  const search = searchOf(filling.searchWords ?? [], press.before, true);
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

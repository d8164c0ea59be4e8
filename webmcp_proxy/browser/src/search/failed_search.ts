// Signs that a search has failed, though its own request ended well or it made none.

import { saysNothingFound } from "./regions";

// A static site searches in the browser, through a file that Sphinx, MkDocs and others name so.
const INDEX_FILE = /(?<!re)search[-_]?index[^/]*\.js/i;
// React streams a server's exception as a row of an answer that has begun with status 200.
const STREAMED_ERROR = /^\w+:E\{"digest":"\d/m;
// A framework may show its error page in place, with no request that we saw.
const SERVER_ERROR =
  /^(5\d\d\W+)?(internal (server )?|server )error\b|\b(request|search) (has )?failed|\b(status|http|error):? 5\d\d\b/i;

/** `words` are the page's, and `reply` is the body of the answer to the search's request. */
export function hasSearchFailed(words: string, reply = ""): boolean {
  if (saysNothingFound(words)) return false; // The search has run, whatever else has failed.
  const loads = (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).filter(
    ({ name }) => INDEX_FILE.test(name),
  );
  // A page may try one file, and then another.
  const lacksIndex = loads.length > 0 && loads.every(({ responseStatus }) => responseStatus >= 400);
  return lacksIndex || SERVER_ERROR.test(words) || STREAMED_ERROR.test(reply);
}

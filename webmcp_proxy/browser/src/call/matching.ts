// Which of a rule's configured results has come about.

import { type Exchange, mayHold, readResult } from "../page/results";
import { textOf } from "../page/text";
import type { Reading } from "./answer";

export const MOST_SEARCHED = 5000;

export interface Match {
  outcome: Result["outcome"];
  namesStatus: boolean;
  reading: Reading;
}

/** A page as it stands after a request. */
interface Aftermath extends Exchange {
  page: Document;
  /** It is another page than the form's. */
  hasMoved: boolean;
  newText(): string;
  /** What a result's selector gives, without what is stale. */
  select(selector: string, result: Result): Element[];
}

export function matchingResult({ results }: Rule, it: Aftermath): Match | undefined {
  for (const result of results) {
    if (!mayHold(result, it, it.page.URL)) continue;
    const { outcome, selector, text } = result;
    const namesStatus = !!result.status[0];
    const matches = selector ? it.select(selector, result) : undefined;
    const hasHappened = matches
      ? matches[0]
      : text || it.hasMoved || ((namesStatus || result.method) && it.status);
    const words = () => (matches ? textOf(...matches).slice(0, MOST_SEARCHED) : it.newText());
    if (hasHappened && (!text || RegExp(text, "isu").test(words())))
      return { outcome, namesStatus, reading: readResult(result, it.page, matches) };
  }
}

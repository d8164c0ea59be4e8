// Which of a rule's configured results has come about.

import { type Exchange, inSight, mayHold, readResult } from "../page/results";
import { textOf } from "../page/text";
import type { Scope } from "../platform/scope";
import type { MatchedResult } from "../verdict/recording";

export const MOST_SEARCHED = 5000;

/** A page as it stands after a request. */
interface Aftermath extends Exchange {
  page: Document;
  /** True if it is another page than the form's. */
  hasMoved: boolean;
  newText(): string;
  /** What a result's selector gives, without what is stale. */
  select(selector: string, result: Result): Element[];
}

export function matchingResult({ results }: Rule, it: Aftermath): MatchedResult | undefined {
  for (const result of results) {
    if (!mayHold(result, it, it.page.URL)) continue;
    const { outcome, selector, text } = result;
    const namesStatus = result.status.length > 0;
    const matches = selector ? it.select(selector, result) : undefined;
    const hasHappened = matches
      ? matches.length > 0
      : text || it.hasMoved || ((namesStatus || result.method) && it.status);
    const words = () => (matches ? textOf(...matches).slice(0, MOST_SEARCHED) : it.newText());
    if (hasHappened && (!text || RegExp(text, "isu").test(words())))
      return { outcome, namesStatus, reading: readResult(result, it.page, matches) };
  }
}

/** An element that matches a result says nothing while it stays as it was before the press. */
export function watchFreshResults({ results }: Rule, scope: Scope): (element: Element) => boolean {
  const matching = () => results.flatMap(({ selector }) => (selector ? inSight(selector) : []));
  const stale = new Map(matching().map((element) => [element, textOf(element)]));
  const hadText = new Map(stale);
  scope.observe(() => {
    const present = stale.size ? matching() : [];
    for (const [element, text] of stale) {
      if (!present.includes(element) || textOf(element) != text) stale.delete(element);
    }
  });
  // Clearing an old message is a change, but no result.
  return (element) => !stale.has(element) && (!hadText.get(element) || !!textOf(element));
}

// Which of a rule's configured results has come about.

import { type Exchange, inSight, mayHold, readResult, saysItsText } from "../page/results";
import { textOf } from "../page/text";
import type { Reading } from "./answer";

const MOST_SEARCHED = 5000;

export interface Match {
  outcome: Result["outcome"];
  namesStatus: boolean;
  reading: Reading;
}

interface Happenings {
  exchange: Exchange;
  hasMoved: boolean;
  hasStatus: boolean;
  newText: string;
  isNews(element: Element, result: Result): boolean;
}

export function matchingResult(rule: Rule, it: Happenings): Match | undefined {
  for (const result of rule.results) {
    if (!mayHold(result, it.exchange, location.href)) continue;
    const namesStatus = result.status.length > 0;
    const matches = result.selector
      ? inSight(result.selector).filter((each) => it.isNews(each, result))
      : undefined;
    const hasHappened = matches
      ? matches[0]
      : result.text || it.hasMoved || ((namesStatus || result.method) && it.hasStatus);
    const text = () => (matches ? textOf(...matches) : it.newText).slice(0, MOST_SEARCHED);
    if (hasHappened && saysItsText(result, result.text ? text() : "")) {
      return {
        outcome: result.outcome,
        namesStatus,
        reading: readResult(result, document, matches),
      };
    }
  }
}

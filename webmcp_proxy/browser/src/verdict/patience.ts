// How long a quiet page is given, in case it has more to say.

import { fails, wasRead } from "./delivery";
import type { Recording } from "./recording";
import { rankSigns } from "./signs";
import { complaintsIn, siteWords, toneOf } from "./site_words";

export interface Patience {
  ms: number;
  /** The less a page has told us, the more of its pending work could still change the outcome. */
  awaits: "nothing" | "short timers" | "all work";
}

export function patienceFor(it: Recording): Patience {
  const words = siteWords(it).filter(({ isOld }) => !isOld);
  const { verdict, isFirm } = rankSigns(it);
  const isClear = !!(it.result ?? it.hits) || (!wasRead(it) && words.some(toneOf));
  const hasSpoken =
    isClear || isFirm || it.objection !== undefined || (!!it.request && words.length > 0);
  const hasMovedOn = /step|person|confirm/.test(it.form);
  const awaits =
    it.request && isClear ? "nothing" : hasSpoken || hasMovedOn ? "short timers" : "all work";

  function ms(): number {
    if (it.button == "other" && !it.request) return 300;
    if (fails(it.request)) return words.length ? 0 : 300;
    // A page may show an empty list before its hits come.
    if (it.result?.reading.on_this_page === 0 && (it.isNewDocument || !it.request)) return 1000;
    if (it.hits) return it.request || words.length ? 0 : 1000;
    // A field may be marked at once, while its complaint fades in.
    const lacksComplaint = [...complaintsIn(it).values()].includes("");
    if (it.request && lacksComplaint) return words.length ? 500 : 1200;
    if (it.result) return 0;
    if (wasRead(it)) return it.isBusy ? 5000 : it.request ? 1000 : 2500;
    if (it.form == "hidden" && !isClear) return it.isBusy ? 5000 : 1000;
    if (hasMovedOn || (isFirm && (words.length || !it.request))) return 0;
    if (it.isBusy && !isClear) return 5000;
    if (!it.request) {
      if (it.objection !== undefined || it.asksFirst) return 0;
      // A captcha may be at work out of our sight, and send the form when it is done.
      return verdict == "no" ? 1000 : words.length ? 2500 : 4000;
    }
    if (!words.length) return it.isNewDocument && it.form == "gone" ? 3000 : 1200;
    return isClear && !it.hasResults ? 0 : verdict == "yes" ? 400 : 1000;
  }
  return { ms: ms(), awaits };
}

// The hits of a call that searches.

import type { Control } from "../form/form";
import { findHits, mentions, type Hits } from "../page/hits";
import { cut, textOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all } from "../platform/dom";
import { hashOf } from "../platform/storage";

/** What is known of a search from before it was sent. It is plain data, so it can cross a navigation. */
export interface Search {
  /** What was searched for. */
  words: string[];
  /** The address of the page that had the form. */
  url: string;
  /** The names of the controls that that page showed. */
  controlNames: string[];
  /** The hash of each line that that page showed. */
  shownBefore: number[];
  /** True if a request went to the site. Without one, a list may be an earlier search's. */
  wasAsked: boolean;
}

/** Short words are found everywhere, so they count only if there are no others. */
export function searchWordsIn(input: Input): string[] {
  const texts = Object.values(input).filter((value) => typeof value == "string");
  const words: string[] =
    texts
      .join(" ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const long = words.filter((word) => word.length > 2);
  return (long[0] ? long : words).slice(0, 10);
}

/** The list that a search has led to, on this page or a fetched one. */
export async function hitsOn(
  page: Document,
  { words, url, controlNames, shownBefore, wasAsked }: Search,
): Promise<(Hits & { untrusted: true }) | undefined> {
  const earlier = new Set(shownBefore);
  const search = { words, wasAsked, wasShown: (text: string) => earlier.has(hashOf(text)) };
  // Some searches go straight to their only hit, whose own lists are no hits.
  const { pathname, searchParams } = new URL(page.URL);
  const heading = all("h1", page)
    .filter(isShown)
    .map((each) => textOf(each))
    .find((text) => mentions(text, words));
  const boxHoldsTheWords = all<Control>("input:not([type=hidden])", page).some((box) =>
    mentions(box.value, words),
  );
  const addressHoldsThem = controlNames.some((name) => searchParams.has(name));
  const isTheHit =
    heading &&
    page.URL != url &&
    !boxHoldsTheWords &&
    !addressHoldsThem &&
    !/search|[“„«"]/i.test(pathname + page.title + heading);
  const hits = isTheHit
    ? { items: [{ title: cut(heading), url: page.URL }], on_this_page: 1 }
    : await findHits(page, search);
  return hits && { ...hits, untrusted: true };
}

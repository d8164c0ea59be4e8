// The hits of a call that searches.

import type { Control } from "../form/form";
import { findHits, mentions, type Search } from "../page/hits";
import { cut, textOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all } from "../platform/dom";
import { hashOf } from "../platform/storage";
import type { Reading } from "./answer";
import type { Before } from "./sight";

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
  before: Before,
  wasAsked: boolean,
): Promise<Reading | undefined> {
  const words = before.searchWords ?? [];
  const earlier = new Set(before.text);
  const search: Search = { words, wasAsked, wasShown: (text) => earlier.has(hashOf(text)) };
  // Some searches go straight to their only hit, whose own lists are no hits.
  const { pathname, searchParams } = new URL(page.URL);
  const heading = all("h1", page)
    .filter(isShown)
    .map((each) => textOf(each))
    .find((text) => mentions(text, words));
  const boxHoldsTheWords = all<Control>("input:not([type=hidden])", page).some((box) =>
    mentions(box.value, words),
  );
  const addressHoldsThem = before.controls.some((name) => searchParams.has(name));
  const isTheHit =
    heading &&
    page.URL != before.url &&
    !boxHoldsTheWords &&
    !addressHoldsThem &&
    !/search|[“„«"]/i.test(pathname + page.title + heading);
  const hits = isTheHit
    ? { items: [{ title: cut(heading), url: page.URL }], on_this_page: 1 }
    : await findHits(page, search);
  return hits && { ...hits, untrusted: true };
}

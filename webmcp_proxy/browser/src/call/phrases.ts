// Recognising the input in a page's text by hashes alone, since the input itself is never stored.

import { decoded } from "../page/address";
import { unique } from "../platform/collections";
import { all } from "../platform/dom";
import { hashOf } from "../platform/storage";
import { wordsOf } from "../search/search_words";

const MOST_WORDS = 5;
const SHORTEST_PHRASE = 8; // Shorter ones stand in many a page by chance.
const MOST_PAGE_TEXT = 200_000;

/** The first words of a value. */
export interface Phrase {
  wordCount: number;
  hash: number;
}

export function phraseOf(value: string): Phrase | undefined {
  const words = wordsOf(value).slice(0, MOST_WORDS);
  const text = words.join(" ");
  return text.length < SHORTEST_PHRASE
    ? undefined
    : { wordCount: words.length, hash: hashOf(text) };
}

export function showsAny(text: string, phrases: Phrase[]): boolean {
  const words = wordsOf(text.slice(0, 1000));
  return phrases.some(({ wordCount, hash }) =>
    words.some((_, at) => hashOf(words.slice(at, at + wordCount).join(" ")) == hash),
  );
}

/** Finds the words that have these hashes in the page's address, fields and text. */
export function wordsWithHashes(hashes: number[]): string[] {
  const find = (text: string) =>
    unique(wordsOf(text)).filter((word) => hashes.includes(hashOf(word)));
  const typed = all<HTMLInputElement>("input").map(({ value }) => value);
  const nearby = [decoded(location.href), ...typed].join(" ");
  const found = find(nearby);
  if (found.length == unique(hashes).length) return found;
  return find(`${nearby} ${document.body.textContent.slice(0, MOST_PAGE_TEXT)}`);
}

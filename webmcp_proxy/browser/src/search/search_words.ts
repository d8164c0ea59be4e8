// The words that were searched for, and finding them in a text.

import { unaccented } from "../platform/words";

const MOST_WORDS = 10;

/** Lower case and no accents, with each letter still at its index. */
export const folded = (text: string): string =>
  text.replace(/[A-Z\u0080-\u{10ffff}]/gu, (letter) => {
    const plain = unaccented(letter).toLowerCase();
    return plain.length == letter.length ? plain : letter;
  });

export const wordsOf = (text: string): string[] =>
  folded(text.normalize()).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** Short words are found everywhere, so they count only if there are no others. */
export function searchWordsIn(input: Input): string[] {
  const texts = Object.values(input)
    .flat()
    .filter((value) => typeof value == "string");
  const words = [...new Set(wordsOf(texts.join(" ")))];
  const long = words.filter((word) => word.length > 2);
  return (long.length ? long : words).slice(0, MOST_WORDS);
}

/** Without its ending, a word finds both its singular and its plural. */
export const stemOf = (word: string): string => word.slice(0, Math.max(4, word.length - 2));

export function mentions(text: string, words: string[]): boolean {
  const searched = folded(text);
  return words.some((word) => searched.includes(stemOf(word)));
}

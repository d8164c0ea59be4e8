// Shortening each hit's text to the part around the search words, so that several hits fit an answer.

import { folded, stemOf } from "./search_words";

const ITEMS_TO_FIT = 5;
const SHORTEST = 70; // A shorter excerpt rarely holds a fact, so we give fewer hits instead.
const LONGEST = 400;
const MOST_PLACES = 10; // Of each word, only the first few places are compared.

export interface Item {
  title: string;
  url?: string;
  text?: string;
}

/** The excerpts are as long as they can be while the first few items fit in `room` characters. */
export function withExcerpts(items: Item[], words: string[], room: number): Item[] {
  const cutTo = (length: number) => (item: Item) =>
    item.text ? { ...item, text: excerptOf(item.text, words, length) } : item;
  // With one blank after each colon and comma, as some clients write JSON.
  const sizeAt = (length: number) =>
    JSON.stringify(items.slice(0, ITEMS_TO_FIT).map(cutTo(length))).length + 6 * ITEMS_TO_FIT;
  let length = LONGEST;
  while (length > SHORTEST && sizeAt(length) > room) length -= 15;
  return items.map(cutTo(length));
}

/** At most `length` characters, from the earliest place that shows the most of the words. */
export function excerptOf(text: string, words: string[], length: number): string {
  if (text.length <= length) return text;
  const searched = folded(text);
  const stems = words.map(stemOf);
  const starts = stems
    .flatMap((stem) => placesOf(stem, searched))
    .map((place) => startBefore(place, text, length))
    .sort((a, b) => a - b);
  // A word at the very end of an excerpt would lose what the text says of it.
  const wordsShownFrom = (start: number) =>
    stems.filter((stem) => searched.slice(start, start + 0.7 * length).includes(stem)).length;
  let start = 0;
  for (const each of starts) if (wordsShownFrom(each) > wordsShownFrom(start)) start = each;

  const rest = start ? "…" + text.slice(start) : text;
  if (rest.length <= length) return rest;
  const lastBlank = rest.lastIndexOf(" ", length - 1);
  const end = lastBlank > 0.7 * length ? lastBlank : length - 1;
  return rest.slice(0, end).replace(/[ |]+$|[\ud800-\udbff]$/, "") + "…";
}

function placesOf(stem: string, text: string): number[] {
  const places: number[] = [];
  let place = text.indexOf(stem);
  while (place >= 0 && places.length < MOST_PLACES) {
    places.push(place);
    place = text.indexOf(stem, place + stem.length);
  }
  return places;
}

/** The start of the sentence if that is near, or else the start of a word a little before. */
function startBefore(place: number, text: string, length: number): number {
  const earliest = Math.max(0, place - Math.floor(length / 3));
  const lead = text.slice(earliest, place);
  const skipped = /^.*([.!?|] |。)/.exec(lead) ?? /^\S* /.exec(lead);
  return skipped ? earliest + skipped[0].length : place;
}

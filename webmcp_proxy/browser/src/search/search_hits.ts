// The hits of a search or a filter, read off the page that it has led to.

import type { Control } from "../form/form";
import { mayBeNotice } from "../page/notices";
import { cut, linesOf, textOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all, closest, contains } from "../platform/dom";
import { hashOf } from "../platform/storage";
import type { Reading } from "../verdict/recording";
import { bestList, type List } from "./best_list";
import { type Item, withExcerpts } from "./excerpts";
import { mentions, wordsOf } from "./search_words";

export { searchWordsIn } from "./search_words";

const ROOM = 1230; // What an answer has left for its items, its `url` and its `next`.
const LONGEST_TITLE = 150;
const LINES_OF_A_PAGE = 20;
const TEXT_BOX = "input:is(:not([type]),[type=text i],[type=search i])";
const NEXT_PAGE = "a[rel~=next],a.next,.next>a";

/** What is known of a search from before it was sent. It is plain data, so it can cross a navigation. */
export interface Search {
  /** What was searched for. */
  words: string[];
  /** The address of the page that had the form. It may be empty if the tab has left it. */
  url: string;
  /** The hash of that page's path. */
  path?: number;
  /** The names of the controls that that page showed. */
  controlNames: string[];
  /** The hash of each line that that page showed. */
  shownBefore: number[];
  /** True if a request went to the site. Without one, a list may be an earlier search's. */
  wasAsked: boolean;
}

export interface Hits {
  items: Item[];
  on_this_page: number;
  next?: string;
  untrusted: true;
}

/** The page may be this one or a fetched one. Gives nothing if it shows no hits. */
export async function hitsOn(page: Document, search: Search): Promise<Hits | undefined> {
  const { words, controlNames } = search;
  const isFilter = !hasTypedWords(page, words);
  const onlyHit = isFilter ? undefined : pageAsHit(page, search);
  if (onlyHit) {
    const items = withExcerpts([onlyHit], [], ROOM - page.URL.length);
    return { items, on_this_page: 1, untrusted: true };
  }
  const shownBefore = new Set(search.shownBefore);
  let isNarrowed: boolean | undefined;
  const list = await bestList(page, {
    words,
    controlNames,
    isFilter,
    wasAsked: search.wasAsked,
    wasNarrowed: () => (isNarrowed ??= hasLostLines(page, search)),
    wasShown: (line) => shownBefore.has(hashOf(line)),
  });
  if (!list) return undefined;
  const next = all<HTMLAnchorElement>(NEXT_PAGE, page).find(isShown)?.href;
  const hits = { items: itemsOf(list), on_this_page: list.signs.rowCount, next };
  return { ...shortened(hits, words, page), untrusted: true };
}

/** Cuts each item's `text` to an excerpt. The items may also be those of a configured result. */
export function shortened<T extends Reading>(hits: T, words: string[], page: Document): T {
  const room = ROOM - page.URL.length - (hits.next?.length ?? 0);
  return { ...hits, items: hits.items && withExcerpts(hits.items as Item[], words, room) };
}

/** Where the links all say the same, such as "Open", the row's own text is the title. */
function itemsOf({ rows, signs }: List): Item[] {
  return rows.map(({ title, url, text }) => {
    const isTitled = title && (signs.hasTellingTitles || !url || !text);
    const whole = isTitled ? title : text;
    const short = cut(whole, LONGEST_TITLE);
    const rest = (isTitled && text) || (short == whole ? undefined : whole);
    return { title: short, ...(url && { url }), ...(rest && { text: rest }) };
  });
}

const aBoxHolds = (page: Document, words: string[]) =>
  all<Control>(TEXT_BOX, page).some((box) => mentions(box.value, words));

/** False if each word is a number, or belongs to a choice that the page offers. */
function hasTypedWords(page: Document, words: string[]): boolean {
  const lettered = words.filter((word) => /\p{L}/u.test(word));
  if (aBoxHolds(page, lettered)) return true;
  const choices = all<Control>("option:checked,input:checked", page).flatMap((choice) => [
    choice.value,
    ...[choice, ...(choice.labels ?? [])].map((each) => each.textContent),
  ]);
  const chosen = wordsOf(choices.join(" "));
  return lettered.some((word) => !chosen.includes(word));
}

/** A search or filter may only take rows away from the list that its own page showed. */
function hasLostLines(page: Document, { url, path, shownBefore }: Search): boolean {
  if (url != page.URL && path != hashOf(new URL(page.URL).pathname)) return false;
  const lines = linesOf(page.body, { standsAlone: mayBeNotice });
  const shown = new Set(lines.map(({ text }) => hashOf(text)));
  return shownBefore.some((line) => !shown.has(line));
}

/** Some searches go straight to their only hit. That page's own lists are no hits. */
function pageAsHit(page: Document, { words, url, controlNames }: Search): Item | undefined {
  const heading = all("h1", page).find((each) => isShown(each) && mentions(textOf(each), words));
  if (!heading || page.URL == url) return undefined;
  const title = textOf(heading);
  const { pathname, searchParams } = new URL(page.URL);
  const isAPageOfResults =
    aBoxHolds(page, words) ||
    controlNames.some((name) => searchParams.has(name)) ||
    /search|[“„«"]/i.test(pathname + page.title + title);
  if (isAPageOfResults) return undefined;
  const lines = linesOf(closest(heading, "article,main,[role=main]") ?? page.body);
  const start = lines.findLastIndex(({ element }) => contains(heading, element)) + 1;
  const text = lines.slice(start, start + LINES_OF_A_PAGE).map((line) => line.text);
  return {
    title: cut(title, LONGEST_TITLE),
    url: page.URL,
    ...(text.length && { text: text.join(" | ") }),
  };
}

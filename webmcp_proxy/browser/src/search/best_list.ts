// Picking the list that holds a search's hits, from all the lists of a page.

import { decoded, parseUrl, withoutFragment } from "../page/address";
import { isInMain } from "../page/notices";
import {
  all,
  ancestry,
  closest,
  contains,
  matches,
  nextOf,
  parentOf,
  unique,
} from "../platform/dom";
import { pauseIfDue } from "../platform/scope";
import { type Entry, hasLinksOrFields, HEADING, listsOf, ROW, rowOf } from "./lists";
import { holdsHits, type ListSigns, scoreOf, type SearchSigns } from "./ranking";
import { contentTest, isNamedResults, nothingFoundMessages } from "./regions";
import { freshnessTest, hasWords, hrefOf, readRow, type Row } from "./rows";
import { mentions } from "./search_words";

const SAMPLE = 20; // A list is judged by this many rows. No answer has room for more.
const HEADING_OF_RESULTS = /\d|search|result|match|treffer|ergebnis/i;
const NEAREST_HEADINGS = 20;
const ARRANGES = /sort|order|dir|page|start|offset|limit/i;
const PERSON = /[/=](members?|profiles?|users?|authors?)\b/i;
const ROUTE = /^#[/!]/;

export interface Query extends SearchSigns {
  words: string[];
  controlNames: string[];
  wasShown: (line: string) => boolean;
}

export interface List {
  /** Only the first rows are read. */
  rows: Row[];
  signs: ListSigns;
}

interface PageFacts {
  headingOver: (member: HTMLElement, row: HTMLElement) => HTMLElement | undefined;
  nothingFound: HTMLElement[];
  isFresh: (row: Row) => boolean;
}

export async function bestList(page: Document, query: Query): Promise<List | undefined> {
  const isContent = contentTest();
  const facts = {
    headingOver: headingFinder(page, isContent),
    nothingFound: nothingFoundMessages(page, isContent),
    isFresh: freshnessTest(query.wasShown),
  };

  async function bestOf(css: string, mayBeAHit: (element: HTMLElement) => boolean) {
    let best: List | undefined;
    const lists = await listsOf(all(css, page), (each) => mayBeAHit(each) && isContent(each));
    for (const entries of lists) {
      await pauseIfDue();
      const list = readList(withoutRepeats(entries), query, facts);
      if (list && holdsHits(list.signs, query) && isBetter(list, best)) best = list;
    }
    return best;
  }

  const linked = await bestOf("a[href]", linkTest(page, query));
  // Rows may have no links, as in a timetable. Those inside a linked hit are only its details.
  const linkedRows = linked?.rows.flatMap(({ elements }) => elements) ?? [];
  const unlinked = await bestOf(
    ROW,
    (row) =>
      !hasLinksOrFields(row) &&
      !matches(row, "tr:not(:has(td)),a *") &&
      !linkedRows.some((each) => contains(each, row)),
  );
  return unlinked && isBetter(unlinked, linked) ? unlinked : linked;
}

const isBetter = (list: List, other?: List) => !other || scoreOf(list.signs) > scoreOf(other.signs);

/** Makes a test that fails links to this page, and to this search in another order or further on. */
function linkTest(page: Document, { words, controlNames }: Query): (link: HTMLElement) => boolean {
  const here = new URL(page.URL);
  const repeatsTheSearch = ({ searchParams }: URL) =>
    [...here.searchParams].some(([name, value]) =>
      mentions(value, words)
        ? searchParams.has(name)
        : controlNames.includes(name) && searchParams.getAll(name).includes(value),
    );
  // Where one script serves a whole site, a link to a hit may keep the search's words too.
  const leadsElsewhere = ({ searchParams }: URL) => {
    const names = [...searchParams.keys()].filter(
      (name) => !ARRANGES.test(name) && !controlNames.includes(name),
    );
    const [known, added] = [true, false].map((had) =>
      names.filter((name) => here.searchParams.has(name) == had),
    );
    return (
      added!.length > 0 &&
      known!.some((name) => searchParams.get(name) != here.searchParams.get(name))
    );
  };
  return (link) => {
    const url = parseUrl((link as HTMLAnchorElement).href);
    if (!url || !/^https?:/.test(url.protocol) || closest(link, "thead,label,legend")) return false;
    if (ROUTE.test(url.hash)) return url.href != here.href;
    const isThisPage = withoutFragment(url.href) == withoutFragment(here.href);
    return (
      !isThisPage &&
      (url.pathname != here.pathname || !repeatsTheSearch(url) || leadsElsewhere(url))
    );
  };
}

/** A hit may be listed twice, or have one link on its picture and another on its title. */
function withoutRepeats(entries: Entry[]): Entry[] {
  const kept: Entry[] = [];
  const seen = new Set<string>();
  const urlOf = (entry: HTMLElement[] = []) => unique(entry.map(hrefOf)).join(" ");
  for (const entry of entries) {
    const url = urlOf(entry);
    const key = `${url} ${entry[0].textContent}`;
    if (url && seen.has(key)) continue;
    seen.add(key);
    const last = kept.at(-1);
    const isSameHit =
      url == urlOf(last) ||
      (!!closest(entry[0], ROW) && last?.[0].textContent == entry[0].textContent);
    if (url && last && isSameHit && shareARow(last[0], entry[0])) last.push(...entry);
    else kept.push(entry);
  }
  return kept;
}

/** Two rows may lead to the same address, and are two hits even so. */
const shareARow = (one: HTMLElement, other: HTMLElement) =>
  closest(one, ROW) == closest(other, ROW);

function readList(entries: Entry[], query: Query, page: PageFacts): List | undefined {
  const rowElements = entries.slice(0, SAMPLE).map((_, index) => rowOf(entries, index));
  if (entries.length == 1 && !rowElements[0]!.length) {
    rowElements[0] = rowOfOnlyHit(entries[0]![0], query.words);
  }
  const first = rowElements[0]?.[0];
  if (!first) return undefined;
  const rows = rowElements.map((each, index) => readRow(entries[index]!, each, query.words));
  const length = rows.reduce((sum, { title, text }) => sum + title.length + text.length, 0);
  if (!length) return undefined;

  const share = (test: (row: Row) => unknown) => rows.filter(test).length / rows.length;
  const distinct = (values: unknown[]) => unique(values.filter(Boolean)).length / rows.length;
  const pathOf = (url = "") => decoded(url.replace(/^.*?\/\/[^/]*|\?.*/g, ""));
  const isInARow = (element: Element) => rowElements.flat().some((it) => contains(it, element));
  const isUnderOtherHeading = isOtherHeading(page.headingOver(entries[0]![0], first), query.words);
  const headed = share(({ hasHeading }) => hasHeading);
  const signs = {
    rowCount: entries.length,
    linked: distinct(rows.map(({ url }) => url)),
    mentioning: share((row) =>
      mentions(`${row.title} ${row.text} ${pathOf(row.url)}`, query.words),
    ),
    mentioningInTitle: share(({ title }) => mentions(title, query.words)),
    headed,
    fresh: share(page.isFresh),
    detailed: share(({ text }) => text),
    averageLength: length / rows.length,
    averageTitleLength: rows.reduce((sum, { title }) => sum + title.length, 0) / rows.length,
    hasTellingTitles: distinct(rows.map(({ title }) => hasWords(title) && title)) > 0.5,
    isLabelled:
      ancestry(entries[0]![0]).some(isNamedResults) ||
      (headed > 0 && !isUnderOtherHeading && isNamedResults(first.ownerDocument.body)),
    isInMain: isInMain(first),
    isTable: matches(first, "table:has(th) tr,[role=row]"),
    isNumbered: matches(first, "ol>li"),
    personal: share(({ url }) => PERSON.test(url ?? "")),
    isUnderOtherHeading,
    // A hit's own text may speak of "no results". Where the message is the only row, it is no hit.
    isDenied: page.nothingFound.some((message) => rows.length == 1 || !isInARow(message)),
  };
  return { rows, signs };
}

/** With no neighbour to show where its row ends, a link is a hit only if it heads a block. */
function rowOfOnlyHit(link: HTMLElement, words: string[]): HTMLElement[] {
  const block = parentOf(link);
  if (!block || matches(block, "p,body,main")) return [];
  const isAHeading = matches(block, HEADING);
  const next = nextOf(block);
  const row = isAHeading && next && matches(next, "p") ? [block, next] : [block];
  const headsIt = isAHeading || block.textContent.trim().startsWith(link.textContent.trim());
  const telling = isAHeading ? row : [link];
  return headsIt && telling.some((each) => mentions(each.textContent, words)) ? row : [];
}

/** Makes a function that gives the content's last heading before a row. One pass serves all lists. */
function headingFinder(
  page: Document,
  isContent: (element: HTMLElement) => boolean,
): PageFacts["headingOver"] {
  const headings: HTMLElement[] = [];
  const countBefore = new Map<Element, number>();
  for (const element of all(`h1,h2,h3,a[href],${ROW}`, page)) {
    countBefore.set(element, headings.length);
    if (matches(element, "h1,h2,h3") && !closest(element, ROW)) headings.push(element);
  }
  return (member, row) => {
    const count = countBefore.get(member) ?? 0;
    return headings
      .slice(Math.max(0, count - NEAREST_HEADINGS), count)
      .findLast((each) => !contains(row, each) && isContent(each));
  };
}

function isOtherHeading(heading: HTMLElement | undefined, words: string[]): boolean {
  const text = heading && heading.localName != "h1" ? heading.textContent : "";
  return !!text && !mentions(text, words) && !HEADING_OF_RESULTS.test(text);
}

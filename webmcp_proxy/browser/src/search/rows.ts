// Reading one row of a list: its title, its address, and what else it says.

import { withoutFragment } from "../page/address";
import { mayBeNotice } from "../page/notices";
import { INLINE, linesOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all, ancestry, contains, matches, tagOf } from "../platform/dom";
import { type Entry, HEADING } from "./lists";
import { memoized } from "./regions";
import { mentions } from "./search_words";

// Controls, old prices, and text that the page repeats for the eye alone.
const NOT_PART_OF_THE_TEXT =
  "button,label,del,s,[role=button],[aria-hidden=true],a[href='#']," +
  "a:is([class*=button i],[class*=btn i],[class*=more i])";
const PATH_SEPARATOR = /^\s*[/›»>:]+\s*$/;
const READ_MORE = /^\D{1,20}$/; // A second link to the hit that is this short tells nothing new.
// The row's number, or the mark that stood between its title and its text.
const LEFT_BY_THE_TITLE = /^(\d{1,3}[.)](?= \|))?[\s|/›»>:,·–—-]+(?=\s|$)\s*/;
const MOST_TEXT = 5000;

export interface Row {
  elements: HTMLElement[];
  title: string;
  url?: string;
  /** What the row says beside its title. */
  text: string;
  hasHeading: boolean;
}

export const hasWords = (text: string): boolean => /\p{L}{2}/u.test(text);

export const hrefOf = (element: Element): string | undefined =>
  (element as Partial<HTMLAnchorElement>).href;

export function readRow(entry: Entry, elements: HTMLElement[], words: string[]): Row {
  const links = titleLinks(entry, words);
  const link = links.at(-1)!;
  const innerHeading = all(HEADING, link).find(isShown);
  const titleParts = innerHeading ? [innerHeading] : links;
  const title = titleParts.map((each) => textBeside([], [each])).join("/");
  const readMore = elements
    .flatMap((each) => all("a[href]", each))
    .filter(
      (each) => each != link && READ_MORE.test(each.textContent.trim()) && leadAlike(each, link),
    );
  const text = textBeside([...titleParts, ...readMore], elements).replace(LEFT_BY_THE_TITLE, "");
  return {
    elements,
    title,
    url: hrefOf(link),
    text: title.includes(text) ? "" : text,
    hasHeading: !!innerHeading || ancestry(link, 4).some((each) => matches(each, HEADING)),
  };
}

const leadAlike = (one: Element, other: Element) =>
  withoutFragment(hrefOf(one) ?? "") == withoutFragment(hrefOf(other) ?? "");

/** Links that spell a path are one title, and the last leads to the hit. Of others, one is the title. */
function titleLinks(links: Entry, words: string[]): HTMLElement[] {
  const spellsAPath = links
    .slice(1)
    .every((link) => PATH_SEPARATOR.test(link.previousSibling?.textContent ?? ""));
  if (spellsAPath) return links;
  const worded = links.filter((link) => hasWords(link.textContent));
  return [worded.find((link) => mentions(link.textContent, words)) ?? worded[0] ?? links[0]];
}

/** The text of some elements without the parts named. A bar stands between lines or cells. */
function textBeside(parts: Element[], elements: Element[]): string {
  // A whole card may be a button, and then holds the title.
  const isControl = (element: Element) =>
    matches(element, NOT_PART_OF_THE_TEXT) && !parts.some((part) => contains(element, part));
  const isRead = (element: Element) =>
    !parts.includes(element) && !isControl(element) && isShown(element);
  const lines = elements
    .filter((element) => !parts.includes(element))
    .flatMap((element) => linesOf(element, { isRead }))
    .map(({ text }) => text);
  return [...new Set(lines)].join(" | ").slice(0, MOST_TEXT);
}

/** Makes a test for whether the page shows a row's title in a line that it did not show before. */
export function freshnessTest(wasShown: (line: string) => boolean): (row: Row) => boolean {
  const newLinesIn = memoized((block) =>
    linesOf(block, { standsAlone: mayBeNotice })
      .map(({ text }) => text)
      .filter((line) => !wasShown(line)),
  );
  return ({ elements, title, text }) => {
    // A row may be only a part of a line, as a link in a sentence is.
    const block = ancestry(elements[0] ?? null).find((each) => !INLINE.test(tagOf(each)));
    const [start = ""] = (title || text).split(/ \| |\//);
    const lines = newLinesIn(block ?? elements[0]!.ownerDocument.body);
    return lines.some((line) => line.includes(start));
  };
}

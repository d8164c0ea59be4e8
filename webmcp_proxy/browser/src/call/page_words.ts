// The lines of a page that may answer a form: those that are new, and old ones that may count again.

import { nothing_found } from "../../../words.json";
import { CONTROLS } from "../form/form";
import { isInMain, isInMenu, isNotice, markOf, ownMark } from "../page/notices";
import { type PageLine, pageLines } from "../page/page_lines";
import { isInSight, isShown } from "../page/visibility";
import { all, ancestry, closest, contains, countInside, matches, parentOf } from "../platform/dom";
import { hashOf, load, save } from "../platform/storage";
import { anyOf, plain } from "../platform/words";

const MOST_NEAR = 1000; // Elements. A part that holds more is the page's content.
const MOST_LINES = 300; // From each end of the page.
const MOST_KEPT = 40;
const LINES_AFTER_NEWS = 3;
const NOTHING_FOUND = anyOf(nothing_found);
const ANNOUNCED = "[role=alert],[role=status]";
const NO_ANSWER = "button,[role=button],[role=toolbar],[role=listbox],[data-webmcp-ignore]";

export interface FoundLine extends PageLine {
  isNear: boolean;
  isNotice: boolean;
  isOld: boolean;
}

export interface PageWords {
  /** Notices and the lines near the form come first. */
  lines: FoundLine[];
  /** All that is new, for a result's `text` to be looked for in. */
  everything: PageLine[];
}

/** The hashes of the lines that the tab's last answer gave as the site's words. */
export const lastQuoted = (): number[] => load("quoted") ?? [];

export const rememberQuoted = (texts: string[]): void =>
  save("quoted", texts.slice(0, MOST_KEPT).map(hashOf));

export const shownLineHashes = (place: HTMLElement): number[] =>
  shownLines(nearTo(place))
    .filter(({ element }) => isShown(element))
    .map(({ hash }) => hash);

/** A message may wait folded or faded out. To ask that of every line would take too long. */
function shownLines(near: Set<Element>): PageLine[] {
  const waits = ({ element, mayBeNotice }: PageLine) =>
    (mayBeNotice || near.has(element)) && !isInSight(element) && !isOnlyAnnounced(element);
  return pageLines(near).filter((line) => !waits(line));
}

function isOnlyAnnounced(element: Element): boolean {
  const region = closest(element, ANNOUNCED);
  return !!region && getComputedStyle(region).position == "absolute";
}

const isSmall = (part: Element) => countInside(part) < MOST_NEAR;

/** The elements in the form, in what wraps it, right beside it, and at the address's fragment. */
function nearTo(place?: HTMLElement): Set<Element> {
  const parts = all(":target");
  if (place) {
    const wrappers = ancestry(place, 3);
    const main = wrappers.findIndex(
      (each, at) => at > 0 && matches(each, "main,[role=main],:has(main)"),
    );
    const siblings = all(":scope>:not(script,style,link)", parentOf(place) ?? place);
    const at = siblings.indexOf(place);
    parts.push(...(main < 0 ? wrappers : wrappers.slice(0, main)).slice(-1), place);
    parts.push(...siblings.slice(Math.max(0, at - 2), at + 3));
    // Some sites put the whole page in one form.
    if (!isSmall(place)) parts.push(...all(CONTROLS, place).flatMap((each) => ancestry(each, 3)));
  }
  const near = [...new Set(parts)].filter(isSmall).flatMap((part) => [part, ...all("*", part)]);
  return new Set(near.filter((each) => !isInAnotherForm(each, place)));
}

function isInAnotherForm(element: Element, place?: Element): boolean {
  const form = closest(element, "form");
  return !!form && !!place && !contains(form, place) && !contains(place, form);
}

/** Some validators write their complaints into a label of their own. */
function mayAnswer(element: Element): boolean {
  const label = closest(element, "label,legend");
  const isCaption =
    label && !ancestry(element).some((each) => contains(label, each) && ownMark(each));
  return !isCaption && !closest(element, NO_ANSWER);
}

/** A line is new if the page has it more often than before. */
function newAmong(lines: PageLine[], before: number[]): Set<PageLine> {
  const gained = new Map<number, number>();
  for (const { hash } of lines) gained.set(hash, (gained.get(hash) ?? 0) + 1);
  for (const hash of before) gained.set(hash, (gained.get(hash) ?? 0) - 1);
  return new Set(lines.filter(({ hash, element }) => gained.get(hash)! > 0 && isShown(element)));
}

/** On a long page the message may come last, as under a post's comments. */
const atEitherEnd = <T>(items: T[]) =>
  items.filter((_, at) => at < MOST_LINES || at >= items.length - MOST_LINES);

/** `place` is the form, or what held it. `before` has the hashes of the lines before the press. */
export function readPage(
  before: number[],
  place: HTMLElement | undefined,
  reads: boolean,
): PageWords {
  const near = nearTo(place);
  const isNear = (element: Element) =>
    near.has(element) || (!!place && contains(place, element) && !isInAnotherForm(element, place));
  const lines = shownLines(near).filter(({ text }) => /\p{L}/u.test(text));
  const fresh = newAmong(lines, before);
  const quoted = lastQuoted();
  const found = (line: PageLine): FoundLine => ({
    ...line,
    isNear: isNear(line.element),
    isNotice: isNotice(line.element),
    isOld: !fresh.has(line),
  });
  const isContent = ({ element }: PageLine) =>
    // The count of a search's hits may stand in the form that sorts them.
    !isInMenu(element, place) && (reads || !isInAnotherForm(element, place));
  const isReadable = ({ element }: PageLine) => isInSight(element) && mayAnswer(element);

  const news = atEitherEnd([...fresh].filter(isContent))
    .filter(isReadable)
    .map(found);
  if (reads) {
    const content = atEitherEnd(lines.filter(isContent));
    return { lines: wordsOfRead(news, content, isReadable).map(found), everything: [...fresh] };
  }
  const hasMain = news.some(({ element }) => isInMain(element));
  const isProminent = (line: FoundLine) => line.isNotice || line.isNear;
  const prominent = news.filter(isProminent);
  const others = news.filter((line) => !isProminent(line) && (!hasMain || isInMain(line.element)));
  // A theme may put its notices in its header, or tell them to a screen reader alone.
  const announced = [...fresh]
    .slice(0, MOST_LINES)
    .filter(({ element }) => !prominent.length && closest(element, ANNOUNCED) && mayAnswer(element))
    .map(found);
  const mayCountAgain = ({ hash, element }: PageLine) =>
    quoted.includes(hash) || (isNear(element) && markOf(element) == "error");
  const old = atEitherEnd(lines.filter((line) => !fresh.has(line)))
    .filter((line) => mayCountAgain(line) && isReadable(line))
    .map(found);

  const inOrder = [...inOrderOfNote(prominent).slice(0, MOST_KEPT), ...announced, ...old];
  return { lines: [...inOrder, ...others.slice(0, MOST_KEPT)], everything: [...fresh] };
}

const inOrderOfNote = (lines: FoundLine[]): FoundLine[] => {
  const atFragment = lines.filter(({ element }) => closest(element, ":target"));
  return [...new Set([...atFragment, ...lines.filter((line) => line.isNotice), ...lines])];
};

/** "Nothing found" is not new the second time, though the heading above it may be. */
function wordsOfRead(
  news: FoundLine[],
  content: PageLine[],
  isReadable: (line: PageLine) => boolean,
): PageLine[] {
  const quoted = lastQuoted();
  const isNew = (line: PageLine) =>
    news.some(({ element, hash }) => element == line.element && hash == line.hash);
  const isLink = ({ element, text }: PageLine) =>
    all("a", element).some((link) => link.textContent.trim() == text) || closest(element, "a");
  const hasMain = news.some(({ element }) => isInMain(element));
  const lines = content.filter((line) => !hasMain || isInMain(line.element) || line.mayBeNotice);
  const first = lines.findIndex((line) => isNew(line) && !isLink(line));
  const isTelling = (line: PageLine, at: number) =>
    isNew(line) ||
    quoted.includes(line.hash) ||
    (first >= 0 && at > first && at <= first + LINES_AFTER_NEWS);
  const telling = lines.filter(isTelling).slice(0, MOST_KEPT);
  const shown = telling.filter((line) => isReadable(line) && !isLink(line));
  const saysNothingFound = shown.filter(({ text }) => NOTHING_FOUND.test(plain(text)));
  return saysNothingFound.length ? saysNothingFound : shown;
}

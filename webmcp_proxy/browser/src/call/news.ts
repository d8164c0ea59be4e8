// What a page newly shows: the text that was not there before.

import { CONTROLS } from "../form/form";
import { isInMain, isInMenu, isNotice, type Tone, toneOf } from "../page/notices";
import { type PageLine, pageLines } from "../page/page_lines";
import { isInSight, isShown } from "../page/visibility";
import { all, ancestry, closest, contains, countInside, matches, parentOf } from "../platform/dom";
import type { Before } from "./sight";

const MOST_NEAR = 1000;
const MOST_LINES = 300; // More than an answer has room for, many times over.

export interface Remark extends PageLine {
  isNear: boolean;
  isNotice: boolean;
  tone?: Tone;
}

export interface News {
  /** The new text that bears most on the form. */
  fresh: Remark[];
  /** All that is new, for a result's `text` to be looked for in. */
  everything: PageLine[];
  /** Old text that stands by the form, or that our last answer gave. */
  standing: Remark[];
}

const ANNOUNCED = "[role=alert],[role=status]";

/** A message may wait, folded or faded out. To ask that of every line would take too long. */
function shownLines(near: Set<Element>): PageLine[] {
  const waits = ({ element, mayBeNotice }: PageLine) =>
    (mayBeNotice || near.has(element)) && !isInSight(element) && !isOnlyAnnounced(element);
  return pageLines(near).filter((line) => !waits(line));
}

const isOnlyAnnounced = (element: Element) => {
  const region = closest(element, ANNOUNCED);
  return !!region && getComputedStyle(region).position == "absolute";
};

export const shownText = (place: HTMLElement): number[] =>
  shownLines(nearTo(place))
    .filter(({ element }) => isShown(element))
    .map(({ hash }) => hash);

/** What holds a great deal is the page's content, even if it happens to stand beside the form. */
const isSmall = (part: Element) => countInside(part) < MOST_NEAR;

/** The elements in the form, in what wraps it, right beside it, and at the address's fragment. */
function nearTo(place?: HTMLElement): Set<Element> {
  const parts = all(":target");
  if (place) {
    const wrappers = ancestry(place, 3);
    const main = wrappers.findIndex(
      (each, at) => at && matches(each, "main,[role=main],:has(main)"),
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

/** `place` is the form, or what held it. `saidBefore` has the hashes of our last answer's lines. */
export function readNews(
  before: Before,
  place: HTMLElement | undefined,
  saidBefore: number[],
): News {
  const near = nearTo(place);
  const isNear = (element: Element) =>
    near.has(element) || (!!place && contains(place, element) && !isInAnotherForm(element, place));
  const lines = shownLines(near).filter(({ text }) => /\p{L}/u.test(text));
  const gained = new Map<number, number>();
  for (const { hash } of lines) gained.set(hash, (gained.get(hash) ?? 0) + 1);
  for (const hash of before.text) gained.set(hash, (gained.get(hash) ?? 0) - 1);
  const isNew = ({ hash }: PageLine) => gained.get(hash)! > 0;
  const remark = (line: PageLine): Remark => ({
    ...line,
    isNear: isNear(line.element),
    isNotice: isNotice(line.element),
    tone: toneOf(line.element),
  });

  const everything = lines.filter((line) => isNew(line) && isShown(line.element));
  const outsideMenus = everything.filter(({ element }) => !isInMenu(element, place));
  // On a long page the message may come last, as under a post's comments.
  const remarks = outsideMenus
    .filter((_, at) => at < MOST_LINES || at >= outsideMenus.length - MOST_LINES)
    .map(remark)
    // The count of a search's hits may stand in the form that sorts them.
    .filter(({ element }) => before.searchWords ?? !isInAnotherForm(element, place));
  const inSight = remarks.filter(({ element }) => isInSight(element));
  const hasMain = inSight.some(({ element }) => isInMain(element));
  const tiers = [
    // A page of its own has more to say than its notices, one of which may be about cookies.
    inSight.filter(
      (each) =>
        each.isNotice ||
        each.isNear ||
        ((!place || before.searchWords) && (!hasMain || isInMain(each.element))),
    ),
    inSight.filter(({ element }) => isInMain(element)),
    inSight,
    // What only a screen reader is told, and notices that a theme puts in its header.
    everything
      .slice(0, MOST_LINES)
      .filter(({ element }) => closest(element, ANNOUNCED))
      .map(remark),
  ];
  const standing = lines
    .filter((line) => !isNew(line) && (saidBefore.includes(line.hash) || isNear(line.element)))
    .slice(0, MOST_LINES)
    .map(remark)
    .filter(
      ({ element, isNotice, hash }) =>
        (isNotice || saidBefore.includes(hash)) && isInSight(element),
    );
  return { fresh: tiers.find((tier) => tier[0]) ?? [], everything, standing };
}

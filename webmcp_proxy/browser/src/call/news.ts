// What a page newly shows: the text that was not there before.

import { isInMain, isInMenu, isNotice, mayBeNotice, type Tone, toneOf } from "../page/notices";
import { type Line, linesOf } from "../page/text";
import { isInSight } from "../page/visibility";
import { ancestry, closest, contains, groupBy, matches, nextOf, previousOf } from "../platform/dom";
import { hashOf } from "../platform/storage";

import type { Before } from "./sight";

const MOST_LINES = 300; // More than an answer has room for, many times over.

export interface Remark extends Line {
  hash: number;
  isNear: boolean;
  isNotice: boolean;
  tone?: Tone;
}

export interface News {
  /** The new text that bears most on the form. */
  fresh: Remark[];
  /** All that is new, for a result's `text` to be looked for in. */
  everything: Line[];
  /** Old text that stands by the form, or that our last answer gave. */
  standing: Remark[];
}

const pageLines = () => linesOf(document.body, { standsAlone: mayBeNotice });

export const shownText = (): number[] => pageLines().map(({ text }) => hashOf(text));

/** Tells whether an element is in the form, in what wraps it, or right beside it. */
export function nearTo(place?: HTMLElement): (element: Element) => boolean {
  if (!place) return (element) => !!closest(element, ":target");
  const wrappers = ancestry(place, 3);
  const main = wrappers.findIndex((each, at) => at && matches(each, "main,[role=main],:has(main)"));
  const beside = [previousOf, nextOf].flatMap((step) => {
    const first = step(place);
    return [first, first && step(first)];
  });
  const parts = [place, ...(main < 0 ? wrappers : wrappers.slice(0, main)), ...beside];
  return (element) =>
    !!closest(element, ":target") ||
    (parts.some((part) => part && contains(part, element)) && !isInAnotherForm(element, place));
}

function isInAnotherForm(element: Element, place: Element): boolean {
  const form = closest(element, "form");
  return !!form && !contains(form, place) && !contains(place, form);
}

/** `place` is the form, or what held it. `saidBefore` has the hashes of our last answer's lines. */
export function readNews(
  before: Before,
  place: HTMLElement | undefined,
  saidBefore: number[],
): News {
  const isNear = nearTo(place);
  const earlier = groupBy(before.text, (hash) => hash);
  const lines = pageLines()
    .filter(({ text }) => /\p{L}/u.test(text))
    .map((line) => ({ ...line, hash: hashOf(line.text) }));
  const present = groupBy(lines, ({ hash }) => hash);
  const isNew = ({ hash }: { hash: number }) =>
    present.get(hash)!.length > (earlier.get(hash)?.length ?? 0);
  const remark = (line: (typeof lines)[0]): Remark => ({
    ...line,
    isNear: isNear(line.element),
    isNotice: isNotice(line.element),
    tone: toneOf(line.element),
  });

  const everything = lines.filter(isNew);
  const outsideMenus = everything.filter(({ element }) => !isInMenu(element, place));
  // On a long page the message may come last, as under a post's comments.
  const ends = [
    ...outsideMenus.slice(0, MOST_LINES),
    ...outsideMenus.slice(MOST_LINES).slice(-MOST_LINES),
  ];
  const remarks = ends
    .map(remark)
    // The count of a search's hits may stand in the form that sorts them.
    .filter(({ element }) => before.searchWords ?? !(place && isInAnotherForm(element, place)));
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
      .map(remark)
      .filter(({ element }) => closest(element, "[role=alert],[role=status]")),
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

// What a page newly shows: the text that was not there before.

import { isInMain, isInMenu, isNotice, mayBeNotice, type Tone, toneOf } from "../page/notices";
import { type Line, linesOf } from "../page/text";
import { isInSight } from "../page/visibility";
import { all, ancestry, closest, contains, groupBy, matches, parentOf } from "../platform/dom";
import { hashOf } from "../platform/storage";

import type { Before } from "./sight";

const MOST_NEAR = 1000;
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

const ANNOUNCED = "[role=alert],[role=status]";

/** A message may wait, folded or faded out. To ask that of every line would take too long. */
function pageLines(isNear: (element: Element) => boolean): Line[] {
  const waits = ({ element }: Line) =>
    (mayBeNotice(element) || isNear(element)) && !isInSight(element) && !isOnlyAnnounced(element);
  return linesOf(document.body, { standsAlone: mayBeNotice }).filter((line) => !waits(line));
}

const isOnlyAnnounced = (element: Element) => {
  const region = closest(element, ANNOUNCED);
  return !!region && getComputedStyle(region).position == "absolute";
};

export const shownText = (place: HTMLElement): number[] =>
  pageLines(nearTo(place)).map(({ text }) => hashOf(text));

/** Tells whether an element is in the form, in what wraps it, or right beside it. */
export function nearTo(place?: HTMLElement): (element: Element) => boolean {
  const [target] = all(":target");
  if (!place) return (element) => !!target && contains(target, element);
  const wrappers = ancestry(place, 3);
  const main = wrappers.findIndex((each, at) => at && matches(each, "main,[role=main],:has(main)"));
  const siblings = all(":scope>:not(script,style,link)", parentOf(place) ?? place);
  const at = siblings.indexOf(place);
  const beside = siblings.slice(Math.max(0, at - 2), at + 3);
  const parts = [(main < 0 ? wrappers : wrappers.slice(0, main)).at(-1), ...beside, target];
  // What holds a great deal is the page's content, even if it happens to stand beside the form.
  const near = new Set<Element>([place, ...all("*", place)]);
  for (const part of parts) {
    const inside = part ? [part, ...all("*", part)] : [];
    if (inside.length < MOST_NEAR) for (const each of inside) near.add(each);
  }
  return (element) => near.has(element) && !isInAnotherForm(element, place);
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
  const lines = pageLines(isNear)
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
      .filter(({ element }) => closest(element, ANNOUNCED)),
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

// Widgets that have neither a role nor a control behind them, known by their shape and by plain
// words in their names.

import { all, ancestry, matches, namesOf } from "../platform/dom";
import { CONTROLS } from "./form";
import { LIST, SLIDER, TEXT_BOX, TOGGLE } from "./widgets";

export const MAYBE_ROLELESS =
  ":is(div,span):is([tabindex='0'],[class*=rat i],[class*=stars i]):not([role])";

const OTHER_FIELDS = `${CONTROLS},${LIST},${TOGGLE},${SLIDER}`;
const NAMED_AS_LIST = /\bselect(ion|box)?\b/;
const NAMED_AS_RATING = /\b(rate|rating|stars)\b/;
const NAMED_AS_LIT = /\b(active|on|lit|full|filled|checked|selected)\b/;
const FEWEST_STARS = 3;
const MOST_STARS = 10;

export const invitesAClick = (element: Element): boolean =>
  getComputedStyle(element).cursor == "pointer";

/** It takes the focus, invites a click, and holds at most a box to filter its options. */
export function isPlainList(element: Element): boolean {
  if (!matches(element, "[tabindex='0']") || !invitesAClick(element)) return false;
  const fields = all(OTHER_FIELDS, element);
  return (
    ancestry(element, 3).some((each) => NAMED_AS_LIST.test(namesOf(each))) &&
    fields.length < 2 &&
    fields.every((each) => matches(each, `:is(${TEXT_BOX}):not([name],${LIST})`))
  );
}

export const starsOf = (row: Element): HTMLElement[] => [...row.children] as HTMLElement[];

/** A few things in a row, with no words, each of which invites a click. */
export function isRowOfStars(row: Element): boolean {
  if (!matches(row, MAYBE_ROLELESS) || !NAMED_AS_RATING.test(namesOf(row))) return false;
  const stars = starsOf(row);
  return (
    stars.length >= FEWEST_STARS &&
    stars.length <= MOST_STARS &&
    !/[\p{L}\p{N}]/u.test(row.textContent) &&
    all(`${OTHER_FIELDS},a[href]`, row).length == 0 &&
    stars.every(invitesAClick)
  );
}

export const holdsRolelessWidget = (element: Element): boolean =>
  [element, ...all(MAYBE_ROLELESS, element)].some(
    (each) => isPlainList(each) || isRowOfStars(each),
  );

/** The place of the last star that is lit, or 0. */
export const ratingOf = (row: Element): number =>
  starsOf(row).findLastIndex((star) => NAMED_AS_LIT.test(namesOf(star))) + 1;

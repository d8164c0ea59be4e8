// Finding a page's lists: links or rows that are built alike, whatever their markup.

import { all, ancestry, attribute, contains, groupBy, matches, namesOf } from "../platform/dom";
import { nextOf, parentOf, tagOf } from "../platform/dom";
import { pauseIfDue } from "../platform/scope";
import { isNamedResults, memoized } from "./regions";

export const ROW = "li,article,tr,dt,[role=option],[role=listitem],[role=row]";
export const HEADING = "h1,h2,h3,h4,h5,h6,[class*=title i]";
const NAMED_AS_A_ROW = /(result|hit|item|card)( |$)/;
const MOST_MEMBERS = 3000;
const MOST_PARTS = 4;

/** The links of a list that belong to one row. In a list without links, it is the row itself. */
export type Entry = [HTMLElement, ...HTMLElement[]];

/** Sorts the elements that pass the test into lists. */
export async function listsOf(
  elements: HTMLElement[],
  test: (element: HTMLElement) => boolean,
): Promise<Entry[][]> {
  const members: HTMLElement[] = [];
  for (const element of elements) {
    if (test(element)) members.push(element);
    if (members.length == MOST_MEMBERS) break;
    await pauseIfDue();
  }
  const lists: Entry[][] = [];
  for (const alike of groupBy(members, shapes()).values()) {
    lists.push([...groupBy(alike, holderOf).values()] as Entry[]);
    await pauseIfDue();
  }
  return lists;
}

/** Makes a function that gives the same text for elements at the same place in the rows of one list. */
function shapes(): (element: HTMLElement) => string {
  let listCount = 0;
  const shapeOf: (element: HTMLElement) => string = memoized((element) => {
    const parent = parentOf(element);
    const tag = tagOf(element);
    // Each list stands alone, but results may be split into several, as under "Titles" and "Texts".
    if (/^(ul|ol|table)$/.test(tag) && !isNamedResults(element)) return `${listCount++}`;
    return `${parent ? shapeOf(parent) : ""} ${tag}.${kindOf(element)}`;
  });
  return shapeOf;
}

/** A cell's column, or an element's first class without what tells one row from the next. */
function kindOf(element: HTMLElement): string {
  if (matches(element, ROW)) return "";
  if (element instanceof HTMLTableCellElement) return `${element.cellIndex}`;
  const classes = attribute(element, "class").replace(/\d|\b(odd|even|first|last|active)\b/g, "");
  return classes.trim().split(/\s/)[0]!;
}

/** Links in one heading or one list item are one entry, as in "owner / repository". */
function holderOf(member: HTMLElement): HTMLElement {
  if (tagOf(member) != "a") return member;
  return ancestry(parentOf(member), 2).find((each) => matches(each, `${HEADING},li,dt`)) ?? member;
}

/** The elements that make up the row of a list's entry. There are none if it stands in no row. */
export function rowOf(list: Entry[], index: number): HTMLElement[] {
  const start = startOfRow(list, index);
  if (!start) return [];
  const [nextMember = null] = list[index + 1] ?? [];
  const row = [start];
  for (let next = nextOf(start); next && row.length < MOST_PARTS; next = nextOf(next)) {
    if (contains(next, nextMember) || !continuesARow(next, start, list)) break;
    row.push(next);
  }
  return row;
}

/** The largest element that has this entry and neither of its neighbours. */
function startOfRow(list: Entry[], index: number): HTMLElement | undefined {
  const [member] = list[index]!;
  const neighbours = [list[index - 1], list[index + 1]].flatMap((entry) => entry ?? []);
  const own = ancestry(member, 8).filter((each) => !neighbours.some((it) => contains(each, it)));
  return neighbours.length
    ? (own.findLast((each) => matches(each, ROW)) ?? own.at(-1))
    : own.find((each) => matches(each, ROW) || NAMED_AS_A_ROW.test(namesOf(each)));
}

/** True for a term's description, a heading's paragraph, or what follows the first and last row alike. */
function continuesARow(element: HTMLElement, start: HTMLElement, list: Entry[]): boolean {
  if (matches(start, "dt,h2,h3,h4,h5")) return matches(element, "dd,p");
  const followsTheRowAt = (index: number) => {
    const row = startOfRow(list, index);
    const next = row && nextOf(row);
    return !!next && tagOf(next) == tagOf(element) && kindOf(next) == kindOf(element);
  };
  const isOfAnotherKind = tagOf(element) != tagOf(start) || kindOf(element) != kindOf(start);
  return (
    list.length > 1 && isOfAnotherKind && followsTheRowAt(0) && followsTheRowAt(list.length - 1)
  );
}

export const hasLinksOrFields = (row: HTMLElement): boolean =>
  all("a[href],label,select,textarea", row).length > 0;

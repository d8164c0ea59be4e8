// Which parts of a page may answer a search, and which stand beside the answer.

import { nothing_found, personal_list } from "../../../words.json";
import { isInMenu } from "../page/notices";
import { isShown } from "../page/visibility";
import { all, ancestry, matches, namesOf, parentOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";

const RESULTS = /(?<!no-)(result|\bhits?\b|treffer)/;
const CONTROLS_OF_RESULTS = /pagina|pager|facet|filter/;
const BESIDE_THE_ANSWER =
  /\b(menu|nav|navbar|ctxtnav|altlinks|pagina\w+|pager|paging|(bread)?crumbs?|facets?|filters?|toc|related|upsells|popular|recent|recommend\w*|suggest\w*|similar|footer|sidebar|mini-?cart|social|share|tabs)\b/;
// A class such as "has-sidebar" or "tag-social" does not say what its own element is.
const ABOUT_SOMETHING_ELSE = /\S*\b(has|with|without|no|empty|show|hide|tag|category)-\S*/g;
const MARKED_AS_EMPTY =
  "[class*=no-result i],[class*=noresult i],[class*=not-found i],[class*=nodata i],[class*=no-data i]";
const MAY_BE_A_MESSAGE = "h1,h2,h3,p,[role=status],[role=alert],[class*=alert],[class*=info]";
const MOST_MESSAGES = 200;
const NOTHING_FOUND = anyOf(nothing_found);
const PERSONAL_LIST = anyOf(personal_list);

export const isNamedResults = (element: Element): boolean => RESULTS.test(namesOf(element));

/** Remembers each element's answer, so that a page costs one look at each element. */
export function memoized<T>(compute: (element: HTMLElement) => T): (element: HTMLElement) => T {
  const known = new Map<Element, T>();
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element)!;
  };
}

/** Makes a test for whether an element is shown, and outside menus, side bars and the like. */
export function contentTest(): (element: HTMLElement) => boolean {
  const isAside: (element: HTMLElement) => boolean = memoized((element) => {
    const parent = parentOf(element);
    if (!parent || matches(element, "body,main,[role=main]")) return false;
    const names = namesOf(element).replace(ABOUT_SOMETHING_ELSE, "");
    if (RESULTS.test(names) && !CONTROLS_OF_RESULTS.test(names)) return false;
    // A wrapper around the whole page may be named after its side bar.
    const isNamedSo = BESIDE_THE_ANSWER.test(names) && !all("main,h1,#content", element).length;
    return isNamedSo || isAside(parent);
  });
  // A search box in a menu may show its results there.
  return (element) =>
    !isAside(element) &&
    (!isInMenu(element) || ancestry(element, 5).some(isNamedResults)) &&
    isShown(element);
}

/** "No products in your cart" is not about a search. */
export function saysNothingFound(text: string): boolean {
  return text
    .split(/[.!] /)
    .map(plain)
    .some((sentence) => NOTHING_FOUND.test(sentence) && !PERSONAL_LIST.test(sentence));
}

/** The elements of the page's content that say, in words or by a class, that nothing was found. */
export function nothingFoundMessages(
  page: Document,
  isContent: (element: HTMLElement) => boolean,
): HTMLElement[] {
  const worded = all(MAY_BE_A_MESSAGE, page)
    .slice(0, MOST_MESSAGES)
    .filter((each) => !all(`p,li,[hidden]`, each).length && saysNothingFound(each.textContent));
  return [...all(MARKED_AS_EMPTY, page), ...worded].filter(isContent);
}

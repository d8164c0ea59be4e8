// Finding a search's hits: the page's main list of like links.

import { all, ancestry, attribute, closest, contains, groupBy, matches } from "../platform/dom";
import { namesOf, parentOf, tagOf, unique } from "../platform/dom";
import { pauseIfDue } from "../platform/scope";
import { decoded, parseUrl, withoutFragment } from "./address";
import { isInMain, isInMenu } from "./notices";
import { cut, textOf } from "./text";
import { isShown } from "./visibility";

const RESULTS = /(?<!no-)(result|\bhits?\b|treffer)/;
const BESIDE_THE_POINT =
  /\b(menu|nav|navbar|pagina\w+|pager|paging|breadcrumbs?|facets?|filters?|toc|related|upsells|popular|recent|recommend\w*|suggest\w*|similar|footer|sidebar|social|share|tabs)\b/;
export const NOTHING_FOUND =
  /\b(no|0|zero) (\w+ )?(results?|match\w*|hits|items|products|posts)\b|nothing (was )?(found|match)|nichts gefunden|not (match|find)|\b(keine? (\w+ )?(treffer|ergebnis)|aucun résultat|sin resultados|nessun risultato|geen resultaten)/i;
const HEADING = "h1,h2,h3,h4,h5,h6,[class*=title i]";
const ROW = "li,article,tr,dt,[role=option],[role=listitem]";
const MOST_MEMBERS = 3000;
const SAMPLE = 20; // Rows by which a list is judged. No answer has room for more.

export interface Search {
  /** What was searched for. */
  words: string[];
  /** Whether the page showed this text before. */
  wasShown(text: string): boolean;
  /** Whether the site was asked. If not, a list that was there before may be an earlier search's. */
  wasAsked: boolean;
}

export interface Hits {
  items: { title: string; url?: string }[];
  on_this_page: number;
  next?: string;
}

interface List extends Hits {
  score: number;
}

export async function findHits(page: Document, search: Search): Promise<Hits | undefined> {
  const saysNothingFound =
    all("[class*=no-result],[class*=noresult],[class*=not-found]", page).some(isShown) ||
    all("h1,h2,h3,p,[role=status],[role=alert]", page)
      .slice(0, 200)
      .some((each) => NOTHING_FOUND.test(each.textContent) && isShown(each) && !closest(each, ROW));
  const shapeOf = shapes();
  const isFit = fitness();

  async function bestList(css: string, mayBeAHit: (member: HTMLElement) => boolean) {
    const members = [];
    for (const each of all(css, page)) {
      if (isFit(each) && mayBeAHit(each) && members.push(each) == MOST_MEMBERS) break;
      await pauseIfDue();
    }
    let best: List | undefined;
    for (const alike of groupBy(members, shapeOf).values()) {
      await pauseIfDue();
      const list = listOf(alike, search, saysNothingFound);
      if (list && list.score > (best?.score ?? -1)) best = list;
    }
    return best;
  }

  // A list that a script fills in place may have no links.
  const best =
    (await bestList("a[href]", hitTest(page, search))) ??
    (await bestList(ROW, (row) => !all("a,th", row)[0]));
  if (!best) return undefined;
  const next = all<HTMLAnchorElement>("a[rel~=next],a.next,.next>a", page).find(isShown)?.href;
  return { items: best.items, on_this_page: best.on_this_page, next };
}

export const mentions = (text: string, words: string[]): boolean => {
  const lower = text.toLowerCase();
  // Without its ending, a word also finds its plural.
  return words.some((word) => lower.includes(word.slice(0, Math.max(4, word.length - 2))));
};

/** Remembers each element's answer, so that a page costs one look at each. */
function byElement<T>(compute: (element: HTMLElement) => T): (element: HTMLElement) => T {
  const known = new Map<Element, T>();
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element)!;
  };
}

function fitness(): (element: HTMLElement) => boolean {
  const isAside: (element: HTMLElement) => boolean = byElement((element) => {
    const parent = parentOf(element);
    if (!parent || matches(element, "body,main,[role=main]")) return false;
    const names = namesOf(element).replace(/\S*\b(has|with|no|tag|category)-\S*/g, "");
    if (RESULTS.test(names) && !/pagina|pager|facet|filter/.test(names)) return false;
    // A wrapper around the whole page may be named after its side bar.
    const isNamedSo = BESIDE_THE_POINT.test(names) && !all("main,h1,#content", element)[0];
    return isNamedSo || isAside(parent);
  });
  const isNamedResults = (element: Element) =>
    ancestry(element, 5).some((each) => RESULTS.test(namesOf(each)));
  return (element) =>
    !isAside(element) && (!isInMenu(element) || isNamedResults(element)) && isShown(element);
}

/** Like links lie at the same depth, under the same kinds of element, and in the same list. */
function shapes(): (element: HTMLElement) => string {
  let lists = 0;
  const shapeOf: (element: HTMLElement) => string = byElement((element) => {
    const parent = parentOf(element);
    const tag = tagOf(element);
    if (/^(ul|ol|table)$/.test(tag)) return `${lists++}`;
    // What tells one row from the next is no part of its shape.
    const kind = matches(element, ROW)
      ? ""
      : attribute(element, "class")
          .replace(/\d|\b(odd|even|first|last|active)\b/g, "")
          .trim()
          .split(/\s/)[0];
    return `${parent ? shapeOf(parent) : ""} ${tag}.${kind}`;
  });
  return shapeOf;
}

/** Not to this page, nor to the same search in another order or on another page. */
function hitTest(page: Document, { words }: Search): (link: HTMLElement) => boolean {
  const here = new URL(page.URL);
  const searched = [...here.searchParams].filter(([, value]) => mentions(value, words));
  return (link) => {
    const url = parseUrl((link as HTMLAnchorElement).href);
    if (!url || !/^https?:/.test(url.protocol) || withoutFragment(url.href) == page.URL)
      return false;
    return !(
      url.pathname == here.pathname && searched.some(([name]) => url.searchParams.has(name))
    );
  };
}

/** The largest part of the page that has this link of the list and no other. */
function rowOf(link: HTMLElement, neighbour?: HTMLElement): HTMLElement | undefined {
  const above = ancestry(link, 8);
  if (neighbour) return above.findLast((each) => !contains(each, neighbour));
  const isOneResult = (each: Element) => /(result|hit)(-item)?( |$)/.test(namesOf(each));
  return above.find((each) => matches(each, ROW) || isOneResult(each));
}

/** Such as "Popular articles", in a language that we do not know. */
function isUnderOtherHeading(row: HTMLElement, { words }: Search): boolean {
  const heading = all("h1,h2,h3", row.ownerDocument).findLast(
    (each) => each.compareDocumentPosition(row) == Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const text = heading && heading.localName != "h1" ? heading.textContent : "";
  return !!text && !mentions(text, words) && !/\d|search|result|treffer|ergebnis/i.test(text);
}

function listOf(alike: HTMLElement[], search: Search, saysNothingFound: boolean): List | undefined {
  const urlOf = (member: HTMLElement) => (member as Partial<HTMLAnchorElement>).href;
  const members = alike.filter(
    (each, at) => !at || !urlOf(each) || urlOf(each) != urlOf(alike[at - 1]!),
  );
  const sample = members.slice(0, SAMPLE).map((member, at) => {
    const row = rowOf(member, members[at + 1] ?? members[at - 1]);
    const heading = all(HEADING, member)[0] ?? closest(member, HEADING);
    const inside = heading && contains(member, heading) ? heading : member;
    const title = textOf(inside);
    return { member, row, heading, title, rowText: row ? textOf(row) : "" };
  });
  const [first] = sample;
  if (!first?.row || !sample.some((each) => each.rowText)) return undefined;

  const share = (test: (each: (typeof sample)[0]) => unknown) =>
    sample.filter(test).length / sample.length;
  const titles = sample.map((each) => each.title).filter((title) => /\p{L}{2}/u.test(title));
  const saysEnough = unique(titles).length > sample.length / 2;
  const isNamed = ancestry(first.member).some((each) => RESULTS.test(namesOf(each)));
  const inTitles = share((each) => mentions(each.title, search.words));
  const inRows = share((each) =>
    mentions(each.rowText + decoded(urlOf(each.member) ?? "").replace(/\?.*/, ""), search.words),
  );
  const headed = share((each) => each.heading);
  const fresh = share((each) => !search.wasShown(each.title));
  const isOnResultsPage = RESULTS.test(namesOf(first.member.ownerDocument.body));

  const isAboutTheSearch = inRows >= (isNamed || fresh ? 0.2 : 0.9);
  const isLabelled = (isNamed || (headed && isOnResultsPage)) && (fresh || search.wasAsked);
  const looksLikeHits =
    isLabelled ||
    (fresh > 0.5 &&
      (!!sample[1] || isInMain(first.member)) &&
      !isUnderOtherHeading(first.row, search));
  const isBare = !urlOf(first.member);
  const isList = isBare
    ? inRows > 0.5 && (isNamed || fresh || inRows == 1)
    : isAboutTheSearch || looksLikeHits;
  if (!isList || (saysNothingFound && inTitles < 0.5)) return undefined;

  const textPerRow = sample.reduce((sum, each) => sum + each.rowText.length, 0) / sample.length;
  const addresses = unique(sample.map((each) => urlOf(each.member))).length / sample.length;
  const score =
    4 * inRows +
    2 * (inTitles + headed + addresses + Number(isNamed) + Number(saysEnough)) +
    fresh +
    Number(isInMain(first.member)) +
    Math.log2(Math.min(members.length, 10)) +
    Math.min(textPerRow / 100, 1);
  const items = sample.map(({ member, title, rowText }) => ({
    title: cut((saysEnough && title) || rowText, 150),
    url: urlOf(member),
  }));
  return { items, on_this_page: members.length, score };
}

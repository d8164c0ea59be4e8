// Judging whether a list holds the hits, and which of several lists is the likeliest.

/** What speaks for or against a list. A share is that of its rows, from 0 to 1. */
export interface ListSigns {
  rowCount: number;
  /** The share of rows with an address of their own. It is 0 for a list without links. */
  linked: number;
  /** The share of rows that mention a search word, and of those whose title does. */
  mentioning: number;
  mentioningInTitle: number;
  /** The share of rows whose title is a heading. */
  headed: number;
  /** The share of rows that the page did not show before the search. */
  fresh: number;
  /** The share of rows that say more than their title. */
  detailed: number;
  averageLength: number;
  /** Of two links in one row, the longer is more likely its title than its category. */
  averageTitleLength: number;
  /** True if most titles differ and have words, unlike "Read more" or "#12". */
  hasTellingTitles: boolean;
  /** True if a class or id calls the list results, or calls the page so and the rows have headings. */
  isLabelled: boolean;
  isInMain: boolean;
  isTable: boolean;
  isNumbered: boolean;
  /** The share of rows that link to a person. In a forum's hits, those are the authors. */
  personal: number;
  /** True under a heading such as "Popular articles", in whatever language. */
  isUnderOtherHeading: boolean;
  /** True if the page says, outside this list, that nothing was found. */
  isDenied: boolean;
}

export interface SearchSigns {
  /** True if only choices and numbers were given, which the hits need not mention. */
  isFilter: boolean;
  /** True if a request went to the site. Without one, a list may be an earlier search's. */
  wasAsked: boolean;
  /** True if this is the form's own page, and lines have gone from it. It reads the whole page. */
  wasNarrowed(): boolean;
}

const LONGER_THAN_A_MENU_ITEM = 30;

export function holdsHits(list: ListSigns, search: SearchSigns): boolean {
  // A page may say "no exact match" above near ones.
  if (list.isDenied && (search.isFilter || list.mentioningInTitle < 0.5)) return false;
  const isFresh = list.fresh > 0;
  const isCurrent = search.wasAsked || isFresh;
  const wasFiltered = () => search.isFilter && (isCurrent || search.wasNarrowed());

  if (!list.linked) {
    const isAboutIt = list.mentioning > 0.5 && (list.isLabelled || isFresh || list.mentioning == 1);
    return isAboutIt || ((list.isTable || list.isLabelled) && wasFiltered());
  }
  // One link about ferns does not make an old list of other things the hits for "fern".
  if (list.mentioning >= (list.isLabelled || isFresh ? 0.2 : 0.9)) return true;
  if (list.isLabelled) return isCurrent || wasFiltered();

  // Nothing ties the list to the search now, so it must at least look like hits. A menu does not.
  const isDetailed =
    list.isNumbered ||
    list.detailed + list.headed > 0.5 ||
    list.averageLength > LONGER_THAN_A_MENU_ITEM;
  if (list.rowCount == 1 && !(list.isInMain && isDetailed)) return false;
  if (list.fresh > 0.5 && !list.isUnderOtherHeading) return isDetailed || list.hasTellingTitles;
  // Hits may have been listed before the search, among others.
  if (!isDetailed || !list.hasTellingTitles) return false;
  return (
    wasFiltered() ||
    (search.wasAsked && list.isInMain && !list.isUnderOtherHeading && search.wasNarrowed())
  );
}

/** Of the lists that may hold the hits, the one with the highest score does. */
export function scoreOf(list: ListSigns): number {
  const strong = [list.hasTellingTitles, list.isLabelled].filter(Boolean).length;
  const weak = [list.isInMain, !list.isUnderOtherHeading].filter(Boolean).length;
  return (
    4 * list.mentioning +
    2 * (strong + list.mentioningInTitle + list.headed + list.linked - list.personal) +
    (weak + list.fresh + Math.min(list.averageLength / 100, 1)) +
    Math.min(list.averageTitleLength / 60, 0.5) +
    Math.log2(Math.min(list.rowCount, 10))
  );
}

// Reading a configured result off a page. page/results/reading.py does the same for mode
// `attributes`, and one table tests both.

import { all, attribute, contains, documentOf } from "../platform/dom";
import type { Reading } from "../verdict/recording";
import { isAt, parseUrl } from "./address";
import { cut, textOf, tidy } from "./text";
import { isInSight, isShown } from "./visibility";

const MOST_ITEMS = 400;

/** The request that a page answers. A status that we cannot read is left out; 0 means no answer. */
export interface Exchange {
  method: string;
  status?: number;
}

export const shown = (selector: string, roots: Node[] = [document]): Element[] =>
  roots.flatMap((root) => all(selector, root)).filter(isShown);

/** For a result's own selector, which may match a message that waits folded or faded out. */
export const inSight = (selector: string): Element[] =>
  all(selector).filter((each) => isInSight(each) || (!textOf(each) && isShown(each)));

/** Whether all of a result's conditions hold, but for its selector and text. */
export function mayHold(result: Result, { method, status = 200 }: Exchange, url: string): boolean {
  // After a 5xx a write may or may not have happened, whatever the page says.
  const isDoubtful =
    !status || (status >= 400 && (result.outcome != "error" || (method != "GET" && status >= 500)));
  return (
    (result.status.length ? result.status.includes(status) : !isDoubtful) &&
    (result.method ?? method) == method &&
    isAt(result, url)
  );
}

/** `matches` are those of the result's selector, if it has one. */
export function readResult(result: Result, page: Document, matches?: Element[]): Reading {
  const roots = matches ? outermost(matches) : [page];
  const anywhere = (selector: string) => shown(selector, [page]);
  const reading: Reading = {};
  if (result.message_selector) {
    const inside = shown(result.message_selector, roots);
    const found = inside.length ? inside : anywhere(result.message_selector);
    reading.message = cut(textOf(...outermost(found)));
  } else if (matches && !result.message && !result.items) {
    reading.message = cut(textOf(...outermost(matches)));
  }
  if (result.items) {
    const items = shown(result.items, roots);
    reading.items = items.slice(0, MOST_ITEMS).map((item) => readItem(item, result));
    reading.on_this_page = items.length;
  }
  if (result.total) {
    const total = valueOf(anywhere(result.total)[0]);
    reading.total = /^\d{1,15}$/.test(total) ? Number(total) : total;
  }
  if (result.next) reading.next = valueOf(anywhere(result.next)[0], "href");
  reading.untrusted = !!(reading.message || reading.on_this_page || reading.total || reading.next);
  reading.message =
    cut(tidy(result.message ?? "")) ||
    reading.message ||
    (reading.on_this_page === 0 ? "No results." : "");
  return reading;
}

/** Of elements in the page's order, those that lie inside no other. */
function outermost(elements: Element[]): Element[] {
  const kept: Element[] = [];
  for (const element of elements) {
    if (!kept.length || !contains(kept.at(-1)!, element)) kept.push(element);
  }
  return kept;
}

function readItem(item: Element, { fields }: Result): unknown {
  if (!fields.length) return valueOf(item);
  const values = fields.map(([name, css, attributeName]) => [
    name,
    valueOf(css ? shown(css, [item])[0] : item, attributeName),
  ]);
  return Object.fromEntries(values.filter(([, value]) => value));
}

function valueOf(element?: Element, attributeName?: string): string {
  if (!element) return "";
  if (!attributeName) return cut(textOf(element));
  const value = attribute(element, attributeName);
  if (!value || !/^(href|src|action)$/.test(attributeName)) return cut(tidy(value));
  // A cut URL would lead elsewhere, so a URL is whole or absent.
  const url = parseUrl(value, documentOf(element).baseURI)?.href ?? "";
  return /^(https?|mailto|tel):/.test(url) ? url : "";
}

// Reading a result off the page. page/result_reading.py does the same, and one table tests both.

import { all, anyMatches, isOn, isShown } from "./common.js";

const UNREAD = /^(script|style|template|noscript|textarea|iframe)$/;
const INLINE =
  /^(a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|q|ruby|s|samp|small|span|strike|strong|sub|sup|time|tt|u|var|wbr)$/;

/** @param {string} text */
const tidy = (text) => {
  const letters = [...text.replace(/[ \t\n\r\f\xa0]+/g, " ").replace(/^ | $/g, "")];
  return letters.length > 300 ? letters.slice(0, 299).join("") + "\u2026" : letters.join("");
};

/** @type {(node: any) => string} */
const rawText = (node) => {
  if (node.nodeType == 3) return node.data;
  if (node.nodeType != 1 || UNREAD.test(node.localName)) return "";
  const { display, visibility } = getComputedStyle(node);
  if (display == "none" || visibility == "hidden") return "";
  const text = [...node.childNodes].map(rawText).join("");
  return INLINE.test(node.localName) ? text : ` ${text} `;
};

/** @param {Element[]} elements */
export const textOf = (elements) => tidy(elements.map(rawText).join(" "));

/** @type {(selector: string, roots?: ParentNode[]) => Element[]} */
export const shown = (selector, roots = [document]) =>
  roots.flatMap((root) => all(selector, root)).filter(isShown);

/** @param {Element[]} elements */
const outermost = (elements) =>
  elements.filter((inner) => !elements.some((outer) => outer != inner && outer.contains(inner)));

/** @type {(elements: Element[], attribute?: string) => string} */
const valueOf = ([element], attribute) => {
  if (!element) return "";
  if (!attribute) return textOf([element]);
  const value = element.getAttribute(attribute) ?? "";
  if (!value || !/^(href|src|action)$/.test(attribute)) return tidy(value);
  const url = String(URL.parse(value, document.baseURI));
  return /^(https?|mailto|tel):/.test(url) ? url : "";
};

/** @param {[string, unknown][]} entries */
const withoutBlanks = (entries) => Object.fromEntries(entries.filter(([, value]) => value !== ""));

/** As Python's json.dumps would write it. @param {Json} answer */
const sizeOf = (answer) =>
  [...JSON.stringify(answer, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ")].length;

/**
 * Whether all of a result's conditions hold, but for its selector.
 * @type {(result: Result, sent: Sent) => boolean}
 */
export const mayHold = (result, { method, status = 200 }) => {
  const isDoubtful =
    !status || (status > 399 && (result.outcome != "error" || (method != "GET" && status > 499)));
  return (
    (result.status.length ? result.status.includes(status) : !isDoubtful) &&
    (result.method ?? method) == method &&
    isOn(result.paths) &&
    result.query.every(([name, pattern]) =>
      anyMatches(pattern, new URLSearchParams(location.search).getAll(name)),
    )
  );
};

/** @type {(tool: string, result: Result, matches?: Element[]) => Json} */
export const readResult = (tool, result, matches) => {
  const roots = matches && outermost(matches);
  const { message_selector, fields } = result;
  /** @type {Json} */
  const read = { tool, outcome: result.outcome, message: "" };
  if (message_selector) {
    const inside = shown(message_selector, roots);
    read.message = textOf(outermost(inside.length ? inside : shown(message_selector)));
  } else if (!result.message && !result.items) read.message = textOf(roots ?? []);
  if (result.items) {
    const items = shown(result.items, roots);
    read.items = items
      .slice(0, 400)
      .map((item) =>
        fields.length
          ? withoutBlanks(
              fields.map(([name, css, attribute]) => [
                name,
                valueOf(css ? shown(css, [item]) : [item], attribute),
              ]),
            )
          : textOf([item]),
      );
    read.on_this_page = items.length;
  }
  if (result.total) {
    const total = valueOf(shown(result.total));
    read.total = /^\d{1,15}$/.test(total) ? +total : total;
  }
  if (result.next) read.next = valueOf(shown(result.next), "href");
  if (read.message || read.on_this_page || read.total || read.next) read.untrusted = true;
  read.message =
    tidy(result.message ?? "") || read.message || (read.on_this_page == 0 ? "No results." : "");

  /** @type {Json} */
  const answer = withoutBlanks(Object.entries(read));
  if (sizeOf(answer) > 1390 && answer.next?.length > 300) delete answer.next;
  while (sizeOf(answer) > 1390 && answer.items?.length) answer.items.pop();
  return answer;
};

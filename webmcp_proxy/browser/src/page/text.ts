// The text that a person reads. page/text.py reads markup alike, and one table tests both.

import { firstChildOf, matches, nextNodeOf, nodeTypeOf, shadowOf, tagOf } from "../platform/dom";
import { isShown } from "./visibility";

export const MAX_TEXT = 300;

const UNREAD = /^(script|style|template|noscript|textarea|select|datalist|iframe|svg)$/;
export const INLINE =
  /^([abiqsu]|abbr|acronym|bd[io]|big|cite|code|data|del|dfn|em|font|ins|kbd|mark|nobr|ruby|samp|slot|small|span|strike|strong|su[bp]|time|tt|var|wbr)$/;

/** A run of text, and the block that it stands in. */
export interface Line {
  text: string;
  element: Element;
}

interface Options {
  /** True for an inline element that makes a line of its own. */
  standsAlone?: (element: Element) => boolean;
  isRead?: (element: Element) => boolean;
  /** Gives a block's lines if they are known already, so that it is not read again. */
  recall?: (element: Element) => Line[] | undefined;
}

export const tidy = (text: string): string =>
  text.replace(/[ \t\n\r\f\xa0]+/g, " ").replace(/^ | $/g, "");

export function cut(text: string, most = MAX_TEXT): string {
  const letters = [...text.slice(0, 2 * most + 2)];
  return letters.length > most ? letters.slice(0, most - 1).join("") + "…" : text;
}

export function linesOf(
  root: Element,
  { standsAlone, isRead = isShown, recall }: Options = {},
): Line[] {
  const lines: Line[] = [];
  let text = "";

  function endLine(block: Element) {
    const tidied = text && tidy(text);
    if (tidied) lines.push({ text: tidied, element: block });
    text = "";
  }

  function read(parent: Element, block: Element) {
    const shadow = shadowOf(parent);
    const tag = tagOf(parent);
    const slotted = tag == "slot" ? (parent as HTMLSlotElement).assignedNodes?.() : undefined;
    if (slotted?.length) return slotted.forEach((node) => readNode(node, block));
    const isFolded = tag == "details" && !matches(parent, "[open]");
    for (let node = firstChildOf(shadow ?? parent); node; node = nextNodeOf(node)) {
      readNode(node, block, isFolded);
    }
  }

  function readNode(node: Node, block: Element, isFolded = false) {
    const type = nodeTypeOf(node);
    if (type == Node.TEXT_NODE && !isFolded) text += (node as Text).data;
    if (type != Node.ELEMENT_NODE) return;
    const child = node as Element;
    const tag = tagOf(child);
    if (UNREAD.test(tag) || !isRead(child)) return;
    if (INLINE.test(tag) && !standsAlone?.(child)) return read(child, block);
    endLine(block);
    const known = recall?.(child);
    if (known) for (const line of known) lines.push(line);
    else read(child, child);
    endLine(child);
  }

  if (!UNREAD.test(tagOf(root))) read(root, root);
  endLine(root);
  return lines;
}

export const joined = (lines: Line[]): string => lines.map((line) => line.text).join(" ");

export const textOf = (...elements: Element[]): string =>
  joined(elements.flatMap((element) => linesOf(element)));

/** The text of a label or button. In a closed panel, it is the text that would be shown. */
export function captionOf(element: Element, isLeftOut?: (part: Element) => boolean): string {
  const isDrawn = isShown(element)
    ? isShown
    : (part: Element) => getComputedStyle(part).display != "none";
  return joined(linesOf(element, { isRead: (part) => isDrawn(part) && !isLeftOut?.(part) }));
}

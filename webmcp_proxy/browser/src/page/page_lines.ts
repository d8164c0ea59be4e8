// The lines of the whole page. Reading a large page takes longer than one task may, so it is read
// ahead in slices, and after that only what may have changed is read again.

import { all, countInside, isElement, parentOf, shadowOf } from "../platform/dom";
import { pauseIfDue, Scope } from "../platform/scope";
import { hashOf } from "../platform/storage";
import { mayBeNotice } from "./notices";
import { type Line, linesOf } from "./text";
import { isShown } from "./visibility";

const MOST_AT_ONCE = 200; // Elements.

export interface PageLine extends Line {
  hash: number;
  mayBeNotice: boolean;
}

interface Block {
  lines: PageLine[];
  /** Hidden elements and shadow hosts, where text can come unobserved. If one shows, we read again. */
  unsure: Element[];
}

let known = new WeakMap<Node, Block>();

function forget(node: Node | null): void {
  for (; node; node = parentOf(node)) known.delete(node);
}

new Scope().observe((records) => {
  for (const { target, addedNodes } of records) {
    forget(target);
    // It may have changed while it was out of the page.
    for (const node of addedNodes)
      if (isElement(node)) for (const each of [node, ...all("*", node)]) known.delete(each);
  }
});

function read(element: Element): Block {
  let block = known.get(element);
  if (block && !block.unsure.some(isShown)) return block;
  const unsure = shadowOf(element) ? [element] : [];
  const lines = linesOf(element, {
    standsAlone: mayBeNotice,
    isRead(child) {
      const shows = isShown(child);
      if (!shows || shadowOf(child)) unsure.push(child);
      return shows;
    },
    recall(child) {
      if (!known.has(child)) return undefined;
      const inner = read(child);
      for (const each of inner.unsure) unsure.push(each);
      return inner.lines;
    },
  }) as PageLine[];
  for (const line of lines) {
    line.hash ??= hashOf(line.text);
    line.mayBeNotice ??= mayBeNotice(line.element);
  }
  known.set(element, (block = { lines, unsure }));
  return block;
}

/** Each call begins anew, as a style may have hidden what an earlier one read. */
export function beginReading(): Promise<void> {
  known = new WeakMap();
  return readAhead();
}

export async function readAhead(element: Element = document.body): Promise<void> {
  if (known.has(element) || !isShown(element)) return;
  if (countInside(element) > MOST_AT_ONCE) {
    for (const child of all(":scope>*", element)) await readAhead(child);
  }
  read(element);
  await pauseIfDue();
}

/** `anew` are read again in any case. */
export function pageLines(anew: Iterable<Element>): PageLine[] {
  for (const each of anew) forget(each);
  return read(document.body).lines;
}

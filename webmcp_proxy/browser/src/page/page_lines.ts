// The lines of the whole page. Reading a large page takes longer than one task may, so it is read
// ahead in slices, and after that only what may have changed is read again.

import { all, contains, countInside, parentOf, shadowOf } from "../platform/dom";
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
  /** Hidden elements and shadow trees, where text can appear with no change that we observe. */
  unsure: Element[];
}

let known = new WeakMap<Node, Block>();

function forget(node: Node | null): void {
  for (; node; node = parentOf(node)) known.delete(node);
}

new Scope().observe((records) => records.forEach(({ target }) => forget(target)));

const isUnobserved = (element: Element) => shadowOf(element) || !contains(document, element);

function read(element: Element): Block {
  let block = known.get(element);
  // A shadow tree's host counts as shown, so it is read each time.
  if (block && !block.unsure.some(isShown)) return block;
  const unsure = isUnobserved(element) ? [element] : [];
  const lines = linesOf(element, {
    standsAlone: mayBeNotice,
    isRead(child) {
      const shows = isShown(child);
      if (!shows || shadowOf(child)) unsure.push(child);
      return shows;
    },
    linesOfBlock(child) {
      const inner = read(child);
      for (const each of inner.unsure) unsure.push(each);
      return inner.lines;
    },
  }).map((line) =>
    line.element == element
      ? { ...line, hash: hashOf(line.text), mayBeNotice: mayBeNotice(element) }
      : (line as PageLine),
  );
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

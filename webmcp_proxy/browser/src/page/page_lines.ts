// The lines of the whole page. Reading a large page takes longer than one task may, so it is read
// ahead in slices, and after that only what may have changed is read again.

import { all, countInside, isElement, parentOf, shadowOf, tagOf } from "../platform/dom";
import { pauseIfDue, Scope } from "../platform/scope";
import { hashOf } from "../platform/storage";
import { mayBeNotice } from "./notices";
import { type Line, linesOf } from "./text";
import { isShown } from "./visibility";

const MOST_ELEMENTS_AT_ONCE = 200;

export interface PageLine extends Line {
  hash: number;
  mayBeNotice: boolean;
}

interface Block {
  lines: PageLine[];
  /** Text can come or go unobserved. If one of these says that it may have, we read again. */
  doubts: (() => unknown)[];
}

let known = new WeakMap<Node, Block>();
let observation: Scope | undefined;
const wasHidden = new WeakSet<Element>();

function forget(node: Node | null): void {
  for (; node; node = parentOf(node)) known.delete(node);
}

function forgetChanged(records: MutationRecord[]): void {
  for (const { target, addedNodes } of records) {
    forget(target);
    // It may have changed while it was out of the page.
    for (const node of addedNodes)
      if (isElement(node)) for (const each of [node, ...all("*", node)]) known.delete(each);
  }
}

function read(element: Element): Block {
  let block = known.get(element);
  if (block && !block.doubts.some((holds) => holds())) return block;
  const doubts: Block["doubts"] = [];
  // A custom element may get its shadow root at any time.
  const doubtShadow = (host: Element) =>
    (shadowOf(host) || tagOf(host).includes("-")) && doubts.push(() => shadowOf(host));
  doubtShadow(element);
  const lines = linesOf(element, {
    standsAlone: mayBeNotice,
    isRead(child) {
      const shows = isShown(child);
      if (!shows) wasHidden.add(child);
      // What a style has shown, it may hide again.
      if (wasHidden.has(child)) doubts.push(() => shows || isShown(child));
      doubtShadow(child);
      return shows;
    },
    recall(child) {
      if (!known.has(child)) return undefined;
      const inner = read(child);
      for (const each of inner.doubts) doubts.push(each);
      return inner.lines;
    },
  }) as PageLine[];
  for (const line of lines) {
    line.hash ??= hashOf(line.text);
    line.mayBeNotice ??= mayBeNotice(line.element);
  }
  known.set(element, (block = { lines, doubts }));
  return block;
}

/** Each call begins anew, as a style may have hidden what an earlier one read. */
export function beginReading(): Promise<void> {
  // A page on which no tool is called is never observed for this.
  if (!observation) (observation = new Scope()).observe(forgetChanged);
  known = new WeakMap();
  return readAhead();
}

export async function readAhead(element: Element = document.body): Promise<void> {
  if (known.has(element) || !isShown(element)) return;
  if (countInside(element) > MOST_ELEMENTS_AT_ONCE) {
    for (const child of all(":scope>*", element)) await readAhead(child);
  }
  read(element);
  await pauseIfDue();
}

/** `anew` are read again in any case. A style may since have hidden any of the other lines. */
export function pageLines(anew: Iterable<Element>): PageLine[] {
  for (const each of anew) forget(each);
  return read(document.body).lines;
}

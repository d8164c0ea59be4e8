// The list or calendar that a widget opens: finding it wherever the page puts it, and closing it.

import { linesOf } from "../page/text";
import { Viewpoint } from "../page/visibility";
import { all, ancestry, attribute, boxOf, closest, contains, focused } from "../platform/dom";
import { isConnected, isElement, matches, shadowOf } from "../platform/dom";
import type { Scope } from "../platform/scope";
import type { PageDriver } from "./driver";
import { leave, press, pressKey } from "./gestures";
import { frameOf, isFloating, listboxesOf, sticksOut } from "./widgets";

const POPUP_ROLES = "[role=listbox],[role=option],[role=grid]";
const OPEN_LIST = "[role=listbox]:has([role=option]:not([aria-selected=true]))";
const CLOSING_MS = 700;
const GRACE_MS = 120;
const NEAR = 80; // Pixels between a widget and its popup.

export class Popups {
  private readonly changed = new Set<Element>();
  private readonly wereThere = new Set<Element>();

  /** From now until the scope ends, takes note of what appears. */
  constructor(
    private readonly widget: HTMLElement,
    private readonly driver: PageDriver,
    scope: Scope,
  ) {
    if (!this.isExpanded()) this.wereThere = new Set(this.floating());
    scope.observe((records) => {
      for (const { target, addedNodes, type } of records) {
        for (const node of type == "attributes" ? [target] : addedNodes) {
          if (isElement(node) && !contains(node, widget)) this.changed.add(node);
        }
      }
    });
  }

  /** Whether the widget says that its popup is open. */
  isExpanded(): boolean {
    const says = closest(this.widget, "[aria-expanded]");
    return (
      !!says &&
      attribute(says, "aria-expanded") == "true" &&
      ancestry(this.widget, 5).includes(says)
    );
  }

  /** The popups in sight: those that the widget names, and those that have appeared near it. */
  shown(): HTMLElement[] {
    const view = new Viewpoint();
    const named = listboxesOf(this.widget).filter(
      (each) => view.isInSight(each) && boxOf(each).height > 0 && !contains(each, this.widget),
    );
    const found = [...new Set([...named, ...this.floating(named)])];
    return found.filter((each) => !found.some((outer) => outer != each && contains(outer, each)));
  }

  private floating(known: HTMLElement[] = []): HTMLElement[] {
    const view = new Viewpoint();
    const frame = frameOf(this.widget);
    const own = boxOf(frame);
    const visited = new Set<Element>();
    const search = (element: HTMLElement): HTMLElement[] => {
      if (visited.has(element)) return [];
      visited.add(element);
      if (getComputedStyle(element).display == "none") return [];
      // A list may also unfold in the flow of the page.
      if (matches(element, OPEN_LIST) && !contains(element, frame) && view.isInSight(element))
        return [element];
      if (!isFloating(element) || boxOf(element).height == 0 || contains(element, frame)) {
        return childrenOf(element).flatMap(search);
      }
      if (!sticksOut(element, frame) || !view.isInSight(element)) return [];
      if (matches(element, POPUP_ROLES) || all(POPUP_ROLES, element).length > 0) return [element];
      const box = boxOf(element);
      const isNear = box.top < own.bottom + NEAR && box.bottom > own.top - NEAR;
      // A label that floats up, or an error that appears, is one line.
      const hasEntries = () => all("li,input", element).length > 0 || linesOf(element).length > 1;
      return isNear && hasEntries() ? [element] : [];
    };
    const found: HTMLElement[] = [];
    for (const start of [ancestry(frame, 3).at(-1)!, ...this.changed]) {
      // Most of what changes is the options of a popup that we have found already.
      const isInOne = [...known, ...found].some((each) => contains(each, start));
      if (!isConnected(start) || isInOne) continue;
      found.push(...search(start as HTMLElement).filter((each) => !this.wereThere.has(each)));
    }
    return found;
  }

  /** Escape comes last, since it may also undo the choice or close a dialog around the form. */
  async close(isOpen: () => boolean): Promise<void> {
    const { widget, driver } = this;
    const outside = closest(widget, "form,dialog,[role=dialog]") ?? document.body;
    const ways = [
      () => leave(focused() ?? widget),
      () => press(outside),
      () =>
        this.shown().forEach((popup) =>
          pressKey(all("[role=listbox]", popup)[0] ?? popup, "Escape"),
        ),
      () => pressKey(widget, "Escape"),
    ];
    const isClosing = () =>
      !isOpen() || (matches(widget, "[aria-expanded]") && !this.isExpanded()) || this.isMoving();
    for (const way of ways) {
      if (await driver.waitFor(isClosing, GRACE_MS))
        await driver.waitFor(() => !isOpen(), CLOSING_MS);
      if (!isOpen()) break;
      driver.act(way);
    }
    driver.act(() => leave(widget));
  }

  isMoving(): boolean {
    return this.shown().some((popup) =>
      popup
        .getAnimations({ subtree: true })
        .some(
          ({ playState, effect }) => playState == "running" && effect?.getTiming().iterations == 1,
        ),
    );
  }
}

/** A field named "children" hides that member of its form. */
const ownChildrenOf = (element: Element): HTMLCollection =>
  Reflect.get(Element.prototype, "children", element);

const childrenOf = (element: HTMLElement) =>
  [...(shadowOf(element)?.children ?? []), ...ownChildrenOf(element)] as HTMLElement[];

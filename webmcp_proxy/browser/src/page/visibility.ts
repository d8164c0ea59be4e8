// What a person can see. page/visibility.py judges markup alike, and one table tests both.

import { ancestry, boxOf, closest, documentOf, matches, parentOf, tagOf } from "../platform/dom";

const FAR = 500; // No layout moves a thing this many pixels out of its place to show it.
const CLIPPED = /rect\(([01]px,? ?){4}\)|inset\((50|100)%|circle\(0/;
const HIDDEN_BY_MARKUP =
  '[hidden],[style*="display:none" i],[style*="display: none" i],dialog:not([open])';

/** Whether it is drawn at all. A fetched page is never drawn, so there only the markup counts. */
export function isShown(element: Element): boolean {
  if (Element.prototype.checkVisibility.call(element, { visibilityProperty: true })) return true;
  if (!documentOf(element).defaultView) return !closest(element, HIDDEN_BY_MARKUP);
  const parent = parentOf(element);
  return getComputedStyle(element).display == "contents" && !!parent && isShown(parent);
}

/** What an element and its ancestors do to the things inside it. */
interface Surroundings {
  isUndrawn: boolean;
  isOutOfSight: boolean;
  isNotForUse: boolean;
  /** The boxes that cut off whatever lies to their left or right. */
  frames: Element[];
}

const OPEN: Surroundings = {
  isUndrawn: false,
  isOutOfSight: false,
  isNotForUse: false,
  frames: [],
};

/**
 * Judges many elements at one moment, and reads each ancestor only once. Only what lies between an
 * element and `around` counts, so a form in a closed panel has the fields that it would show.
 */
export class Viewpoint {
  private readonly known = new Map<Element, Surroundings>();
  private readonly isOpen: boolean;
  private readonly visibility: string;

  constructor(private readonly around: Element = document.body) {
    this.isOpen = isShown(around);
    this.visibility = getComputedStyle(around).visibility;
    for (const each of ancestry(around)) this.known.set(each, OPEN);
  }

  /** It has a place in the layout, though a style may keep it out of sight. */
  isDrawn(element: Element): boolean {
    return this.isOpen ? isShown(element) : !this.surroundingsOf(element).isUndrawn;
  }

  /** It is drawn where eyes can find it. */
  isInSight(element: Element): boolean {
    if (!this.isDrawn(element)) return false;
    const { isOutOfSight, frames } = this.surroundingsOf(element);
    return !isOutOfSight && !frames.some((frame) => frame != element && isBeside(element, frame));
  }

  /** It is in sight, and meant to be used. A honeypot fails in one of these ways. */
  isUsable(element: Element): boolean {
    return this.isInSight(element) && !this.surroundingsOf(element).isNotForUse;
  }

  private surroundingsOf(element: Element | null): Surroundings {
    if (!element || tagOf(element) == "body") return OPEN;
    let found = this.known.get(element);
    if (!found) {
      const outer = this.surroundingsOf(parentOf(element));
      const style = getComputedStyle(element);
      const cutsOff = style.overflowX;
      const isFrame = this.isOpen && (cutsOff == "hidden" || cutsOff == "clip");
      found = {
        isUndrawn:
          outer.isUndrawn ||
          (!this.isOpen && (style.display == "none" || style.visibility != this.visibility)),
        isOutOfSight:
          outer.isOutOfSight ||
          isStyledAway(element, style) ||
          (this.isOpen && isMovedAway(element, style, this.around)),
        isNotForUse: outer.isNotForUse || matches(element, "[aria-hidden=true],[inert]"),
        frames: isFrame ? [...outer.frames, element] : outer.frames,
      };
      this.known.set(element, found);
    }
    return found;
  }
}

export const isInSight = (element: Element, around?: Element): boolean =>
  new Viewpoint(around).isInSight(element);

export const isUsable = (element: Element, around?: Element): boolean =>
  new Viewpoint(around).isUsable(element);

function isStyledAway(element: Element, style: CSSStyleDeclaration): boolean {
  const isFadingIn = () => Element.prototype.getAnimations.call(element).length > 0;
  const isFar = (offset: string) => parseFloat(offset) < -FAR;
  const isTiny = (size: string) => parseFloat(size) < 2;
  return (
    (Number(style.opacity) < 0.05 && !isFadingIn()) ||
    CLIPPED.test(style.clip + style.clipPath) ||
    (style.position != "static" &&
      (Number(style.zIndex) < 0 || isFar(style.left) || isFar(style.top))) ||
    isFar(style.marginLeft) ||
    isFar(style.marginTop) ||
    (style.overflow != "visible" && [style.width, style.height, style.maxHeight].some(isTiny))
  );
}

/** True if it is placed off the page, or is scaled down to nothing. */
function isMovedAway(element: Element, style: CSSStyleDeclaration, around: Element): boolean {
  const isTransformed = style.transform != "none";
  if (!isTransformed && !/absolute|fixed/.test(style.position)) return false;
  const box = boxOf(element);
  const outer = boxOf(around);
  const page = boxOf(document.documentElement);
  return (
    box.right < Math.min(outer.left, page.left) ||
    box.bottom < Math.min(outer.top, page.top) ||
    box.left >= Math.max(outer.right, page.right) ||
    box.top > outer.bottom + innerHeight + FAR ||
    (isTransformed && box.width * box.height < 2)
  );
}

function isBeside(element: Element, frame: Element): boolean {
  const [inner, outer] = [boxOf(element), boxOf(frame)];
  const hasABox = inner.width > 0 || getComputedStyle(element).display != "contents";
  return hasABox && (inner.left >= outer.right || inner.right <= outer.left);
}

// What a person can see. page/visibility.py judges markup alike, and one table tests both.

import { ancestry, boxOf, closest, contains, documentOf, matches, parentOf } from "../platform/dom";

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

/**
 * Drawn, and drawn where eyes can find it. Only what lies between it and `around` counts, so a
 * form in a closed panel has the fields that it would show.
 */
export function isInSight(element: Element, around: Element = document.body): boolean {
  const isDrawn = isShown(around);
  if (isDrawn && !isShown(element)) return false;
  const { visibility } = getComputedStyle(around);
  return between(element, around).every((each) => {
    const style = getComputedStyle(each);
    if (isStyledAway(each, style)) return false;
    if (isDrawn) return !isLaidAway(each, style, element, around);
    return style.display != "none" && style.visibility == visibility;
  });
}

/** In sight, and meant to be used. A honeypot fails in one of these ways. */
export const isUsable = (element: Element, around?: Element): boolean =>
  isInSight(element, around) &&
  !between(element, around ?? document.body).some((each) =>
    matches(each, "[aria-hidden=true],[inert]"),
  );

const between = (element: Element, around: Element) =>
  ancestry(element).filter((each) => !contains(each, around));

function isStyledAway(element: Element, style: CSSStyleDeclaration): boolean {
  const cutsOff = style.overflow != "visible";
  const isFadingIn = () => Element.prototype.getAnimations.call(element).length > 0;
  return (
    (Number(style.opacity) < 0.05 && !isFadingIn()) ||
    CLIPPED.test(style.clip + style.clipPath) ||
    (style.position != "static" && Number(style.zIndex) < 0) ||
    [style.left, style.top, style.marginLeft, style.marginTop].some(
      (at) => parseFloat(at) < -FAR,
    ) ||
    (cutsOff && [style.width, style.height, style.maxHeight].some((size) => parseFloat(size) < 2))
  );
}

function isLaidAway(
  each: Element,
  style: CSSStyleDeclaration,
  element: Element,
  around: Element,
): boolean {
  const isMoved = /absolute|fixed/.test(style.position) || style.transform != "none";
  const cutsOff = each != element && /hidden|clip/.test(style.overflowX);
  if (!isMoved && !cutsOff) return false;
  const box = boxOf(each);
  const inner = boxOf(element);
  const outer = boxOf(around);
  const page = boxOf(document.documentElement);
  const isOffThePage =
    box.right < Math.min(outer.left, page.left) ||
    box.bottom < Math.min(outer.top, page.top) ||
    box.left >= Math.max(outer.right, page.right) ||
    box.top > outer.bottom + innerHeight + FAR;
  const isCutOff = cutsOff && (inner.left >= box.right || inner.right <= box.left);
  const isShrunk = style.transform != "none" && box.width * box.height < 2;
  return (isMoved && isOffThePage) || isCutOff || isShrunk;
}

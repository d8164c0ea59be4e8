// Fields that a person sees and that we do not recognise, known by their label or by their place.

import { Viewpoint } from "../page/visibility";
import { all, ancestry, boxOf, closest, contains, countInside, matches } from "../platform/dom";
import { nextOf, parentOf, shadowOf, tagOf } from "../platform/dom";
import type { Form } from "./form";
import { attributeLabelOf, firstLabel, type Label, labelFromElements } from "./labels";
import { looseLabelOf, textBefore, tiedLabelOf } from "./labels";
import type { Field } from "./model";
import { invitesAClick } from "./roleless";
import { frameOf } from "./widgets";

const CAPTION = "label,legend,:is(div,span,p,td,th):is([class$=label i],[class*='label ' i])";
const TAKES_A_VALUE =
  "[role=listbox],[role=radiogroup],[role=textbox],[role=spinbutton],[role=tree],[aria-pressed]";
const MAY_TAKE_A_VALUE = `${TAKES_A_VALUE},[aria-haspopup]:not([aria-haspopup=false]),canvas,:is(div,span,ul)[tabindex='0']:not([role])`;
const DOES_SOMETHING_ELSE =
  "a[href],nav,summary,[type=submit],[type=reset],[role=toolbar],[role=tablist],[role=navigation]";
const MOST_WORDS = 12;
const MOST_ELEMENTS = 400;
const NARROWEST = 40; // Pixels. An icon that shows a hint is narrower.

/** The labels of such fields. */
export function strayLabels(form: Form, fields: Field[]): Label[] {
  const { root, rule } = form;
  const view = new Viewpoint(root);
  const seen = fields.filter(({ isSeen }) => isSeen);
  const faces = seen.flatMap(({ widget, controls }) => (widget ? [frameOf(widget)] : controls));
  const withFields = new Set(faces.flatMap((face) => ancestry(face)));
  const taken = new Set([...faces, ...rule.exclude.flatMap((css) => form.all<HTMLElement>(css))]);
  const isFree = (element: HTMLElement) =>
    !withFields.has(element) &&
    !ancestry(element).some((each) => taken.has(each)) &&
    view.isUsable(element);

  const byCaption = form
    .all<HTMLElement>(CAPTION)
    .filter((caption) => isFree(caption) && !faces.includes(controlOf(caption)!))
    .flatMap((caption) => {
      const isAlone = !withFields.has(parentOf(caption)!);
      if (!isAlone && !matches(caption, "label")) return [];
      const next = ancestry(caption, 3).map(nextOf).find(Boolean);
      const hasWidget = !!next && contains(root, next) && isFree(next) && isAWidget(next, view);
      const label = labelFromElements([caption]);
      const isProof = isAlone && matches(caption, "label,legend") && !controlOf(caption);
      return (hasWidget && isShort(label)) || (isProof && label.marksRequired) ? [label] : [];
    });
  const byPlace = form
    .all<HTMLElement>(MAY_TAKE_A_VALUE)
    .filter((each) => isFree(each) && isAWidget(each, view) && standsAmong(each, faces))
    .map((widget) => labelOfStray(widget, root))
    .filter(isShort);
  const isKnown = (text: string) => seen.some(({ label }) => label.includes(text));
  return [...byCaption, ...byPlace].filter(({ text }) => text && !isKnown(text));
}

const controlOf = (caption: HTMLElement) => (caption as Partial<HTMLLabelElement>).control;

const isShort = ({ text }: Label) => /\p{L}/u.test(text) && text.split(" ").length <= MOST_WORDS;

/** Whether a person can work something in it, other than a link or a lone button. */
function isAWidget(element: HTMLElement, view: Viewpoint): boolean {
  if (countInside(element) > MOST_ELEMENTS || matches(element, CAPTION)) return false;
  const parts = [element, ...all("*", element)].filter(
    (each) => !closest(each, DOES_SOMETHING_ELSE) && view.isUsable(each),
  );
  const targets = parts.filter(
    (each) =>
      matches(each, MAY_TAKE_A_VALUE) ||
      isSealed(each) ||
      (invitesAClick(each) && !closest(each, "button,[role=button],label")),
  );
  const choices = parts.filter((each) => matches(each, "button[type=button],[role=button]"));
  return (
    targets.some((each) => boxOf(each).width > NARROWEST) || targets.length + choices.length > 2
  );
}

/** A custom element that draws something which we cannot look into. */
const isSealed = (element: HTMLElement) =>
  tagOf(element).includes("-") && !shadowOf(element) && !element.innerHTML.trim();

/** Whether its row lies beside the row of a field that we know. */
function standsAmong(widget: HTMLElement, faces: HTMLElement[]): boolean {
  const own = boxOf(widget);
  const isNear = (box: DOMRect) => Math.max(box.top - own.bottom, own.top - box.bottom) < 150;
  return matches(widget, TAKES_A_VALUE) || faces.map(boxOf).some(isNear);
}

const labelOfStray = (widget: HTMLElement, root: HTMLElement) =>
  firstLabel(
    () => tiedLabelOf(widget),
    () => looseLabelOf(widget, root),
    () => (matches(widget, "button,[role=button]") ? undefined : textBefore(widget, root)),
    () =>
      matches(widget, "button,[role=button]") ? undefined : attributeLabelOf(widget, "aria-label"),
  );

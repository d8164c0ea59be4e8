// What a page calls a field, and whether it marks the field as required.

import { ownMark } from "../page/notices";
import { captionOf, cut, linesOf, tidy } from "../page/text";
import { cachedForNow, groupBy } from "../platform/collections";
import { all, ancestry, attribute, closest, contains, matches, previousOf } from "../platform/dom";
import { namesOf, nextOf, parentOf, referencedBy, treeOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { required } from "../../../words.json";
import { CONTROLS } from "./form";
import { holdsRolelessWidget } from "./roleless";
import { EDITABLE, frameOf, LIST, ownAttribute, SLIDER, TOGGLE, wrappersOf } from "./widgets";

export const GROUP = "fieldset,[role=group],[role=radiogroup]";
const A_FIELD = `:is(${CONTROLS},${LIST},${TOGGLE},${SLIDER},${EDITABLE}):not([type=hidden])`;
const SAYS_REQUIRED = anyOf(required);
const REQUIRED_WORD = RegExp(`^(?:${SAYS_REQUIRED.source})(?: field)?$`);
const STAR = /^\s*[*＊]|[*＊][\s:]*$/;
const LONGEST = 150;

export interface Label {
  text: string;
  marksRequired: boolean;
}

export const NO_LABEL: Label = { text: "", marksRequired: false };

/** A control's own `labels` walks the whole page, which is slow for a form of many controls. */
const labelsByTarget = cachedForNow((tree: Node) => {
  const labels = [...(tree as ParentNode).querySelectorAll("label[for]")] as HTMLElement[];
  return groupBy(labels, (label) => attribute(label, "for"));
});

/** The <label> elements of a control, or of the custom element around it. */
export function labelElementsOf(control: HTMLElement): HTMLElement[] {
  const targets = [control, ...wrappersOf(control)];
  const byId = targets.flatMap((each) => {
    const id = attribute(each, "id");
    return (id && labelsByTarget(treeOf(each)).get(id)) || [];
  });
  const around = closest(control, "label") as HTMLLabelElement | null;
  const isItsOwn = around && !byId.includes(around) && targets.includes(around.control ?? control);
  return isItsOwn ? [...byId, around] : byId;
}

/** The mark of a required field is taken off, since the schema says as much. */
export function labelFromText(written: string): Label {
  const bare = written.replace(/[(\[（]([^()[\]（）]*)[)\]）]/g, (whole, inner: string) =>
    REQUIRED_WORD.test(plain(inner)) || inner == "*" ? "" : whole,
  );
  const text = cut(tidy(bare.replace(/^[\s*＊]+|[\s:,*＊]+$/g, "")), LONGEST);
  return { text, marksRequired: bare != written || STAR.test(bare) };
}

export function labelFromElements(elements: HTMLElement[]): Label {
  if (elements.length == 0) return NO_LABEL;
  // A label may be around a list, and the list's value is no part of it.
  const lists = elements.flatMap((label) =>
    all(LIST, label).map((list) => {
      const frame = frameOf(list);
      // The list's messages for screen readers stand beside its frame.
      const outer = parentOf(frame)!;
      return outer != label && all("[aria-live]", outer).length > 0 ? outer : frame;
    }),
  );
  let hasMark = false;
  const isLeftOut = (part: Element) => {
    const words = part.textContent;
    const isMark = words.length < 20 && (words.trim() == "*" || REQUIRED_WORD.test(plain(words)));
    hasMark ||= isMark && getComputedStyle(part).visibility != "hidden";
    // An icon font draws its pictures from words.
    const isIcon = matches(part, "[aria-hidden=true]:is([class*=icon],[class*=symbol])");
    return (
      isMark ||
      isIcon ||
      isComplaint(part) ||
      lists.includes(part as HTMLElement) ||
      matches(part, "[role=listbox],[aria-live]")
    );
  };
  // A validator writes into the label or adds one, but it may also mark the label that was there.
  const [first] = elements;
  const isComplaint = (part: Element) =>
    part != first && ownMark(part) == "error" && part.textContent != first!.textContent;
  const labels = elements.filter((each) => !isComplaint(each));
  const captions = labels.map((each) => captionOf(each, isLeftOut)).filter(Boolean);
  const { text, marksRequired } = labelFromText([...new Set(captions)].join("; "));
  const isStarredByStyle = (each: Element) =>
    ["::before", "::after"].some((side) => getComputedStyle(each, side).content.includes("*"));
  return { text, marksRequired: marksRequired || hasMark || elements.some(isStarredByStyle) };
}

/** A list may name its own value as a part of its label. */
const ariaLabelsOf = (element: HTMLElement) =>
  referencedBy(element, "aria-labelledby").filter(
    (each) => !contains(element, each) && (!contains(each, element) || matches(each, "label")),
  );

export function firstLabel(...sources: (() => Label | undefined)[]): Label {
  for (const source of sources) {
    const label = source();
    if (label?.text) return label;
  }
  return NO_LABEL;
}

/** A label that a person sees, and that the page has tied to the element. */
export const tiedLabelOf = (element: HTMLElement): Label =>
  firstLabel(
    // The label around a switch may hold only the words of its two sides.
    () =>
      matches(element, "[role=switch]") ? labelFromElements(ariaLabelsOf(element)) : undefined,
    () => labelFromElements(labelElementsOf(element)),
    () => labelFromElements(ariaLabelsOf(element)),
    () => labelFromText(ownAttribute(element, "label")),
  );

export const attributeLabelOf = (element: HTMLElement, name: string): Label =>
  labelFromText(ownAttribute(element, name));

export const labelOf = (element: HTMLElement): string =>
  firstLabel(
    () => tiedLabelOf(element),
    () => attributeLabelOf(element, "aria-label"),
    () => attributeLabelOf(element, "title"),
  ).text;

/** The question that a set of radios or boxes answers, or the heading over "First" and "Last". */
export const headingOf = cachedForNow((group: HTMLElement | null): Label => {
  if (!group) return NO_LABEL;
  const legend = all("legend", group).find((each) => closest(each, GROUP) == group);
  return firstLabel(
    () => legend && labelFromElements([legend]),
    () => tiedLabelOf(group),
    () => attributeLabelOf(group, "aria-label"),
  );
});

function isLabelOfABox(element: HTMLElement): boolean {
  const control = matches(element, "label") && (element as HTMLLabelElement).control;
  return (
    !!control && matches(control, "[type=radio],[type=checkbox]") && control == nextOf(element)
  );
}

/** The elements that stand between a field and the one before it, the nearest first. */
function elementsBefore(start: HTMLElement, root: HTMLElement, depth: number): HTMLElement[] {
  const found: HTMLElement[] = [];
  for (const level of ancestry(start, depth)) {
    if (contains(level, root)) break;
    for (let each = previousOf(level); each; each = previousOf(each)) {
      if (matches(each, "[role=toolbar]") || /toolbar/.test(namesOf(each))) continue;
      const fields = matches(each, A_FIELD) ? [each] : all(A_FIELD, each);
      const isAField = fields.some(
        (field) => !matches(field, "[aria-hidden=true],[hidden],[tabindex='-1']"),
      );
      if (isAField || holdsRolelessWidget(each) || found.length > 8) return found;
      // A box's own label may stand before it, and is not the question.
      if (!isLabelOfABox(each)) found.push(each);
    }
  }
  return found;
}

/** A <label> just before the field that the page has tied to no other control in sight. */
export function looseLabelOf(start: HTMLElement, root: HTMLElement): Label {
  const label = elementsBefore(start, root, 7)
    .flatMap((each) => (matches(each, "label") ? each : all("label", each)))
    .find((each) => captionOf(each));
  const control = (label as HTMLLabelElement | undefined)?.control;
  const isAnothers =
    control &&
    !contains(start, control) &&
    !matches(control, "[aria-hidden=true],[hidden],[tabindex='-1']");
  return label && !isAnothers ? labelFromElements([label]) : NO_LABEL;
}

/** The text just before a field, as in the cell to its left. */
export function textBefore(start: HTMLElement, root: HTMLElement): Label {
  const before = elementsBefore(start, root, 4).find(
    (each) => !matches(each, "button") && captionOf(each),
  );
  return before ? labelFromElements([before]) : NO_LABEL;
}

/** Whether a footnote gives the star another meaning than that a field is required. */
export const explainsStarOtherwise = cachedForNow((root: HTMLElement) => {
  const notes = linesOf(root).filter(({ text }) => /^[*＊][\s:]*\p{L}+( \S+){3}/u.test(text));
  return notes.length > 0 && !notes.some(({ text }) => SAYS_REQUIRED.test(plain(text)));
});

// What a page calls a control.

import { captionOf, cut, tidy } from "../page/text";
import { all, ancestry, attribute, closest, matches, previousOf } from "../platform/dom";
import { referencedBy } from "../platform/dom";
import { type Control, CONTROLS } from "./form";

const GROUP = "fieldset,[role=group],[role=radiogroup]";

const ariaName = (element: Element) =>
  referencedBy(element, "aria-labelledby").map(captionOf).join(" ") ||
  attribute(element, "aria-label");

/** The star that marks a required field says nothing that the schema does not. */
const plain = (text: string) => cut(tidy(text.replace(/[\s:*]+$/, "")), 150);

export function labelOf(control: HTMLElement): string {
  const labels = [...((control as Control).labels ?? [])];
  return plain(
    labels.map(captionOf).join("; ") ||
      ariaName(control) ||
      attribute(control, "placeholder") ||
      attribute(control, "title"),
  );
}

/** The question that a set of radios or boxes answers, or the heading over "First" and "Last". */
export function groupLabelOf(control: HTMLElement): string {
  const group = closest(control, GROUP);
  const legend = group && all("legend", group)[0];
  return plain(legend ? captionOf(legend) : group ? ariaName(group) : "");
}

/** For a control with no label: the text just before it, as in the cell to its left. */
export function textBefore(control: HTMLElement): string {
  const before = ancestry(control, 2).map(previousOf).find(Boolean);
  return before && !matches(before, `${CONTROLS},:has(${CONTROLS})`)
    ? plain(captionOf(before))
    : "";
}

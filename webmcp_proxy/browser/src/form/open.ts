// Bringing a form out of a closed panel.

import { isShown } from "../page/visibility";
import { all, ancestry, attribute, matches } from "../platform/dom";
import type { Form } from "./form";
import { press } from "./gestures";

const INVOKERS = ["popovertarget", "commandfor", "aria-controls", "data-bs-target", "data-target"];

export const openerOf = ({ open }: Rule): HTMLElement | undefined =>
  open ? all(open).find(isShown) : undefined;

/** False if there is nothing that says it opens the form. */
export function pressOpener(rule: Rule, form?: Form): boolean {
  const panels = ancestry(form?.root ?? null);
  const folded = panels.filter((panel) => matches(panel, "details:not([open])"));
  const opener = openerOf(rule) ?? declaredOpener(panels.filter((panel) => !isShown(panel)));
  for (const details of folded) (details as HTMLDetailsElement).open = true;
  if (opener && !(folded[0] && form && isShown(form.root))) press(opener);
  return !!(opener ?? folded[0]);
}

function declaredOpener(hiddenPanels: Element[]): HTMLElement | undefined {
  const ids = hiddenPanels.map((panel) => attribute(panel, "id")).filter(Boolean);
  return all(INVOKERS.map((name) => `[${name}]`).join()).find(
    (each) =>
      isShown(each) &&
      INVOKERS.some((name) => ids.includes(attribute(each, name).replace("#", ""))),
  );
}

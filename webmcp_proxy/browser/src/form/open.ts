// Bringing a form out of a closed panel.

import { isShown } from "../page/visibility";
import { all, ancestry, attribute, matches } from "../platform/dom";
import { until } from "../platform/scope";
import { findForm } from "./find";
import { CONTROLS } from "./form";
import { press } from "./gestures";

const OPENING_MS = 2000;
const INVOKERS = ["popovertarget", "commandfor", "aria-controls", "data-bs-target", "data-target"];

export const openerOf = ({ open }: Rule): HTMLElement | undefined =>
  open ? all(open).find(isShown) : undefined;

/** Does nothing if the form is shown, or if neither the rule nor the page says what opens it. */
export async function openForm(rule: Rule): Promise<void> {
  const isOpen = () => {
    const form = findForm(rule);
    return form && isShown(form.root) && (!rule.open || form.all(CONTROLS).some(isShown));
  };
  // The opener may itself be built by a script that is still at work.
  if (rule.open) await until(() => isOpen() || openerOf(rule), OPENING_MS);
  const panels = ancestry(findForm(rule)?.root ?? null);
  for (const panel of panels) {
    if (matches(panel, "details") && !isOpen()) (panel as HTMLDetailsElement).open = true;
  }
  if (isOpen()) return;
  const opener = openerOf(rule) ?? declaredOpener(panels.filter((panel) => !isShown(panel)));
  if (!opener) return;
  press(opener);
  await until(isOpen, OPENING_MS);
}

function declaredOpener(hiddenPanels: Element[]): HTMLElement | undefined {
  const ids = hiddenPanels.map((panel) => attribute(panel, "id")).filter(Boolean);
  const opensOne = (button: Element) =>
    INVOKERS.some((name) => ids.includes(attribute(button, name).replace("#", "")));
  return all(INVOKERS.map((name) => `[${name}]`).join()).find(
    (each) => isShown(each) && opensOne(each),
  );
}

// Bringing a form into view: waking the scripts that wait for the visitor, and opening its panel.

import { settle, watchActivity } from "../page/activity";
import { isShown } from "../page/visibility";
import { all, ancestry, attribute, closest, contains, matches, namesOf } from "../platform/dom";
import { boxOf } from "../platform/dom";
import { now, Scope, sleep, until } from "../platform/scope";
import { drivePage } from "./driver";
import { findForm, openerOf } from "./find";
import { CONTROLS } from "./form";
import { hover, press } from "./gestures";

export { openerOf } from "./find";

const OPENING_MS = 2000;
const APPEARING_MS = 400;
const AT_REST_MS = 120;
const NEXT_SCRIPT_MS = 1500;
const WAKING_MS = 5000;
const INVOKERS = [
  "popovertarget",
  "commandfor",
  "aria-controls",
  "data-bs-target",
  "data-target",
  "href",
];
// An optimiser gives a script a type that no browser runs. A consent banner's is text/plain.
const DELAYED_SCRIPT =
  "script:is([type*=lazy i],[type*=delay i],[type$='/javascript' i]:not([type^=text i],[type^=application i]),[data-type=lazy])";
const NAMED_AS_TOGGLE = /toggle|expand|collaps|accordion|reveal|\b(open|show)\b/;

let hasWoken = false;

/** Does nothing if the form is shown, or if neither the rule nor the page says what opens it. */
export async function openForm(rule: Rule): Promise<void> {
  const isOpen = () => {
    const form = findForm(rule);
    return form && isShown(form.root) && (!rule.open || form.all(CONTROLS).some(isShown));
  };
  if (!hasWoken) await wakeDelayedScripts(rule, isOpen);
  // The opener may itself be built by a script that is still at work.
  if (rule.open) await until(() => isOpen() || openerOf(rule), OPENING_MS);
  const panels = ancestry(findForm(rule)?.root ?? null);
  for (const panel of panels) {
    if (matches(panel, "details") && !isOpen()) (panel as HTMLDetailsElement).open = true;
  }
  if (isOpen()) return;
  const hidden = panels.filter((panel) => !isShown(panel));
  let opener = openerOf(rule) ?? declaredOpener(hidden);
  if (!opener && !(await until(isOpen, APPEARING_MS))) opener = toggleBeside(hidden.at(-1));
  if (!opener) return;
  const scope = new Scope();
  try {
    const activity = watchActivity(scope);
    activity.cause(() => press(opener));
    if (!(await until(isOpen, OPENING_MS))) return;
    // A page may start an editor, or empty the form, once the panel has slid open.
    await untilAtRest(rule);
    await settle(activity);
  } finally {
    scope.end();
  }
}

async function untilAtRest(rule: Rule): Promise<void> {
  const looks = () =>
    ancestry(findForm(rule)?.root ?? null)
      .map((panel) => `${boxOf(panel).height} ${getComputedStyle(panel).opacity}`)
      .join();
  const deadline = now() + OPENING_MS;
  let before;
  do {
    before = looks();
    await sleep(AT_REST_MS);
  } while (looks() != before && now() < deadline);
}

async function wakeDelayedScripts(rule: Rule, isOpen: () => unknown): Promise<void> {
  hasWoken = true;
  const delayed = () => all(DELAYED_SCRIPT).length;
  let count = delayed();
  // Some optimisers take the first move for the browser's own.
  hover(document.body);
  hover(document.body);
  if (count == 0) return;
  const scope = new Scope();
  try {
    const deadline = now() + WAKING_MS;
    const driver = drivePage(scope, findForm(rule), false, undefined);
    // They are run one after another, and each then leaves the page or gets its true type.
    while (count > 0 && now() < deadline && (await until(() => delayed() < count, NEXT_SCRIPT_MS)))
      count = delayed();
    // One of them may be slow to load, and may be the one that shows the form.
    await until(() => isOpen() || openerOf(rule), deadline - now());
    driver.act(() => {});
    await driver.settle();
  } finally {
    scope.end();
  }
}

function declaredOpener(hiddenPanels: Element[]): HTMLElement | undefined {
  const ids = hiddenPanels.map((panel) => attribute(panel, "id")).filter(Boolean);
  const opensOne = (button: Element) =>
    INVOKERS.some((name) =>
      ids.some((id) => [`#${id}`, name != "href" && id].includes(attribute(button, name))),
    );
  return all(INVOKERS.map((name) => `[${name}]`).join()).find(
    (each) => opensOne(each) && isShown(each),
  );
}

/**
 * The only thing near a closed panel that is named as a toggle. Anything else might like, follow or
 * delete something, so we do not press it on a guess.
 */
function toggleBeside(panel?: HTMLElement): HTMLElement | undefined {
  const id = panel ? attribute(panel, "id") : "";
  const isAToggle = (each: HTMLElement) =>
    (NAMED_AS_TOGGLE.test(namesOf(each)) ||
      matches(each, "[aria-expanded=false]") ||
      (id != "" && attribute(each, "onclick").includes(id))) &&
    !/like|fav|vote|delete|remove|bookmark|\bstar|menu|nav/.test(namesOf(each)) &&
    !contains(each, panel!) &&
    !closest(
      each,
      "form,nav,a[href]:not([href^='#'],[href^='javascript:']),[role=switch],[aria-pressed]",
    ) &&
    isShown(each) &&
    (matches(each, "button,a,[role=button],[onclick]") ||
      getComputedStyle(each).cursor == "pointer");
  const wrappers = panel ? [...ancestry(panel, 4).slice(1), document.body].slice(0, 3) : [];
  for (const wrapper of wrappers) {
    const found = all("*", wrapper).filter(isAToggle);
    const outermost = found.filter(
      (each) => !found.some((outer) => outer != each && contains(outer, each)),
    );
    if (outermost.length == 1) return outermost[0];
    if (outermost.length > 1)
      return outermost.find((each) => each == panel!.previousElementSibling);
  }
  return undefined;
}

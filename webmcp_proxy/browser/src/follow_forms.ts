// Which form each rule takes, decided again whenever the page or its address changes.

import { candidatesFor, firstShown, rememberStamp, TOOL_MARK } from "./form/find";
import { Form } from "./form/form";
import { openerOf } from "./form/open";
import { offerResultTool } from "./form_result";
import { FormTool } from "./form_tool";
import { isAt } from "./page/address";
import { isShown } from "./page/visibility";
import {
  all,
  attribute,
  boxOf,
  closest,
  isElement,
  matches,
  parentOf,
  setAttribute,
} from "./platform/dom";
import { ownFrame } from "./platform/host";
import { now, safely, Scope, startTimer } from "./platform/scope";
import { settings } from "./settings";
import { offerSiteForms } from "./site_forms";
import { bearsStampOf, emptyName, NAMED_FORM, stampForms } from "./stamps";

const SOON_MS = 30;
const AT_LEISURE_MS = 400; // A page that is busy elsewhere is looked at this often.
const TYPING_PAUSE_MS = 500;
/** Marks an <iframe> whose page has a form's tool. The page around it then offers `form_result`. */
const FRAME_MARK = "data-webmcp-frame";

const tools = new Map<string, FormTool>();
let dueAt = Infinity;
let typedAt = -Infinity;

export function followForms(): void {
  for (const { name, mode } of settings.rules) {
    if (mode != "attributes") tools.set(name, new FormTool(() => safely(assignForms)));
  }
  const forever = new Scope();
  forever.observe((records) => {
    // This cannot wait, or the browser would register a stamped form that has just arrived.
    if (records.some((each) => each.addedNodes.length || each.attributeName == "toolname"))
      takeOverStamps();
    schedule(records.some(concernsAForm) ? SOON_MS : AT_LEISURE_MS);
  });
  forever.listen(window, "keydown", ({ isTrusted }) => isTrusted && (typedAt = now()));
  forever.listen(navigation, "currententrychange", () => schedule(SOON_MS));
  // Styles show and hide fields with no change to the markup.
  for (const type of [
    "load",
    "pageshow",
    "popstate",
    "resize",
    "change",
    "transitionend",
    "animationend",
  ]) {
    forever.listen(window, type, () => schedule(AT_LEISURE_MS));
  }
  // An editor's frame becomes editable when it loads, and that event never reaches the window.
  forever.listen(document, "load", ({ target }) => {
    if (target instanceof HTMLIFrameElement) schedule(AT_LEISURE_MS);
  });
  takeOverStamps();
  assignForms();
}

function concernsAForm({ target, addedNodes, removedNodes }: MutationRecord): boolean {
  const element = isElement(target) ? target : parentOf(target);
  return (
    (!!element && !!closest(element, `[${TOOL_MARK}]`)) ||
    [...addedNodes, ...removedNodes].some(
      (node) => isElement(node) && matches(node, "form,input,:has(form,input)"),
    )
  );
}

function schedule(ms: number): void {
  const due = now() + ms;
  if (due >= dueAt) return;
  dueAt = due;
  startTimer(() => dueAt == due && assignUnlessTyping(), ms);
}

/** Describing a large form takes long enough to be felt between two keys. */
function assignUnlessTyping(): void {
  dueAt = Infinity;
  if (now() - typedAt < TYPING_PAUSE_MS) schedule(TYPING_PAUSE_MS);
  else assignForms();
}

/** In mode `auto`, our own tool takes the place of the one that the attributes make. */
function takeOverStamps(): void {
  for (const form of all(NAMED_FORM)) {
    const rule = settings.rules.find((each) => each.mode == "auto" && bearsStampOf(form, each));
    if (!rule) continue;
    emptyName(form);
    rememberStamp(form, rule);
    tools.get(rule.name)!.registerAgain();
  }
}

function assignForms(): void {
  dueAt = Infinity;
  const isExcluded = isAt({ paths: settings.excluded, query: [] });
  const taken = new Set<Element>();
  const assigned = new Map<string, { rule: Rule; form?: Form }>();
  for (const rule of settings.rules) {
    // One rule's failure must not take another's tool.
    safely(() => {
      const isActive = !isExcluded && isAt(rule);
      if (rule.mode == "attributes") return stampForms(rule, isActive, taken);
      if (!isActive || assigned.has(rule.name) || !mayOffer(rule)) return;
      const free = candidatesFor(rule).filter(
        (each) => !taken.has(each) && !closest(each, NAMED_FORM),
      );
      const root =
        free.find((each) => attribute(each, TOOL_MARK) == rule.name && isShown(each)) ??
        firstShown(free);
      if (root) taken.add(root);
      if (root || openerOf(rule))
        assigned.set(rule.name, { rule, form: root && new Form(root, rule) });
    });
  }
  const marks = new Map<Element, string>();
  for (const [name, { form }] of assigned) if (form) marks.set(form.root, name);
  for (const element of [...all(`[${TOOL_MARK}]`), ...marks.keys()])
    setAttribute(element, TOOL_MARK, marks.get(element));
  for (const [name, tool] of tools)
    safely(() => tool.update(assigned.get(name)?.rule, assigned.get(name)?.form));
  safely(() => offerSiteForms([...assigned.keys()]));
  safely(() => offerResultBeside([...assigned.values()].some(({ rule }) => rule.mode != "draft")));
}

/** A client would not tell two tools of one name apart, so a frame leaves it to its page. */
function offerResultBeside(hasFormTool: boolean): void {
  const loader = `script[src*="${settings.namespace}/loader."]`;
  if (ownFrame && all(loader, ownFrame.ownerDocument).length) {
    if (hasFormTool) setAttribute(ownFrame, FRAME_MARK, "");
  } else offerResultTool(hasFormTool || all(`[${FRAME_MARK}]`).length > 0);
}

/** False if a form has the name by hand, and in a frame that is unseen or repeats its page's tool. */
function mayOffer({ name }: Rule): boolean {
  if (all(NAMED_FORM).some((form) => attribute(form, "toolname") == name)) return false;
  if (!ownFrame) return true;
  const isRepeat = all(`[${TOOL_MARK}]`, ownFrame.ownerDocument).some(
    (each) => attribute(each, TOOL_MARK) == name,
  );
  return isShown(ownFrame) && boxOf(ownFrame).height > 1 && !isRepeat;
}

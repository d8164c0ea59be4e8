// The conventions by which pages set a message apart, and mark it as good or bad news.

import { ancestry, attribute, closest, contains, matches, namesOf } from "../platform/dom";

const LIVE =
  "[role=alert],[role=status],[role=alertdialog],[aria-live]:not([aria-live=off]),output,dialog";
const NOTICE = /alert|notice|notif|message|msg|flash|toast|snack|feedback|response/;
const ERROR = /(?<!t)error|invalid|not-valid|\bfail|\berr\b/;
const RED = /danger|destructive|\btext-red\b/;
const SUCCESS = /success|confirmation|thank|\bsent\b/;
// Styles for a state that may not hold, Angular's bookkeeping, buttons, and denials.
const SAYS_NOTHING = /\S*(:|\bng-|btn|button|\bno-|boundary|unsuccess)\S*/g;
const MENU =
  "nav,aside,body>header,body>footer,[role=navigation],[role=menu],[role=menubar],[role=banner]," +
  "[role=contentinfo],[role=complementary],:is(header,footer):not(:is(main,article,section) *)";
const MAIN = "main,[role=main],#main,#content";
const REACH = 6; // How far up a wrapper's class still speaks of the text inside.

/** "red" is an error by its colour alone, which pages also give to hints that always stand. */
export type Tone = "error" | "red" | "success";

export function ownTone(element: Element): Tone | undefined {
  const names = namesOf(element).replace(SAYS_NOTHING, "");
  if (ERROR.test(names)) return "error";
  if (RED.test(names)) return "red";
  return SUCCESS.test(names) ? "success" : undefined;
}

/** `role=alert` has none, since success uses it too. */
export const toneOf = (element: Element, reach = REACH): Tone | undefined =>
  ancestry(element, reach).map(ownTone).find(Boolean);

export const isBad = (tone?: Tone): boolean => tone == "error" || tone == "red";

const HINT = RegExp([NOTICE, ERROR, RED, SUCCESS].map(({ source }) => source).join("|"), "i");

/** Asked of every inline element of a page, so it is quick and generous. */
export const mayBeNotice = (element: Element): boolean =>
  HINT.test(attribute(element, "class") + attribute(element, "id") + attribute(element, "role"));

export const isNotice = (element: Element): boolean =>
  ancestry(element, REACH).some(
    (each) => matches(each, LIVE) || NOTICE.test(namesOf(each)) || ownTone(each),
  );

/** Menus, side bars and the like, unless the form itself is in them. */
export function isInMenu(element: Element, form?: Element): boolean {
  const menu = closest(element, MENU);
  return !!menu && !(form && contains(menu, form));
}

export const isInMain = (element: Element): boolean => !!closest(element, MAIN);

// The conventions by which pages set a message apart, and mark it as good or bad news.

import { ancestry, attribute, closest, contains, matches, namesOf } from "../platform/dom";
import type { Mark } from "../verdict/recording";

const LIVE =
  "[role=alert],[role=status],[role=alertdialog],[aria-live]:not([aria-live=off]),output,dialog";
const NOTICE = /alert|notice|notif|message|msg|flash|toast|snack|feedback|response/;
const MARKS: [Mark, RegExp][] = [
  ["error", /(?<!t)error|invalid|not-valid|\bfail|\berr\b|spam-?(prot|filt)|denied|rejected/],
  ["warning", /\bwarn|danger|destructive|\bnegative|\bcritical/],
  ["success", /success|confirmation|thank|\bsent\b|\bpositive/],
];
// Styles for a state that may not hold, Angular's bookkeeping, buttons, and denials.
const SAYS_NOTHING = /\S*(:|\bng-|btn|button|\bno-|boundary|unsuccess)\S*/g;
// The colour of a badge tells of a record, such as its priority, and not of the form.
const BADGE = /\b(badge|chip|pill)\b/;
const MENU =
  "nav,aside,body>header,body>footer,[role=navigation],[role=menu],[role=menubar],[role=banner]," +
  "[role=contentinfo],[role=complementary],:is(header,footer):not(:is(main,article,section) *)";
const MAIN = "main,[role=main],#main,#content";
const HOLDS_FIELDS = ":has(input:not([type=hidden]),textarea,select)";
const REACH = 6; // A wrapper's class speaks of the text inside up to this many levels down.

/** The mark that the element's own id and classes give it. */
export function ownMark(element: Element): Mark | undefined {
  const names = namesOf(element).replace(SAYS_NOTHING, "");
  return BADGE.test(names) ? undefined : MARKS.find(([, pattern]) => pattern.test(names))?.[0];
}

function isRed(element: Element): boolean {
  const [red = 0, green = 0, blue = 0] = getComputedStyle(element).color.match(/[\d.]+/g) ?? [];
  const isNamedRed = /\btext-red\b/.test(namesOf(element));
  return isNamedRed || (+red > 130 && +red > 2 * +green && +red > 1.8 * +blue);
}

/** `role=alert` gives no mark, since a success uses it too. */
export function markOf(element: Element): Mark | undefined {
  const byName = ancestry(element, REACH).map(ownMark).find(Boolean);
  const isErrorPage = /error/i.test(document.body.id);
  return byName ?? (isErrorPage ? "error" : isRed(element) ? "red" : undefined);
}

const HINT = RegExp(
  [NOTICE, ...MARKS.map(([, each]) => each)].map(({ source }) => source).join("|"),
  "i",
);

/** This is asked of every inline element of a page, so it is quick and generous. */
export const mayBeNotice = (element: Element): boolean =>
  HINT.test(attribute(element, "class") + attribute(element, "id") + attribute(element, "role"));

/** A wrapper that is named after its field, such as "your-message", is no notice. */
export const isNotice = (element: Element): boolean =>
  ancestry(element, REACH).some(
    (each) =>
      ownMark(each) ||
      ((matches(each, LIVE) || NOTICE.test(namesOf(each))) && !matches(each, HOLDS_FIELDS)),
  );

/** True in menus, side bars and the like, unless the form itself is in them. */
export function isInMenu(element: Element, form?: Element): boolean {
  const menu = closest(element, MENU);
  return !!menu && !(form && contains(menu, form));
}

export const isInMain = (element: Element): boolean => !!closest(element, MAIN);

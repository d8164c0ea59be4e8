// A text field that stays folded away until a person presses a link such as "Add a note".

import { captionOf } from "../page/text";
import { isShown, isUsable } from "../page/visibility";
import { all, ancestry, contains, matches, previousOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { unfolding } from "../../../words.json";

const UNFOLDING = anyOf(unfolding);
const STAYS_ON_THE_PAGE = "a[href^='#'],a[href^='javascript:'],button[type=button]";

/** The link must stand just before the field and name it, as we press nothing on a guess. */
export function unfolderOf(
  box: HTMLElement,
  label: string,
  root: HTMLElement,
): HTMLElement | undefined {
  const fold = ancestry(box, 4).findLast((each) => !isShown(each));
  const before = fold && !contains(fold, root) && previousOf(fold);
  if (!before || !plain(label)) return undefined;
  return [before, ...all(STAYS_ON_THE_PAGE, before)].find((each) => {
    const words = matches(each, STAYS_ON_THE_PAGE) ? plain(captionOf(each)) : "";
    return UNFOLDING.test(words) && words.includes(plain(label)) && isUsable(each, root);
  });
}

// Whether the text that a field holds still means what was typed into it.

import { tidy } from "../page/text";

const SLOT = /[_•#*]/g;

/** True if a mask still shows places that wait for a character. */
export const hasEmptySlots = (given: string, held: string): boolean =>
  (held.match(SLOT)?.length ?? 0) > (given.match(SLOT)?.length ?? 0);

/** A mask may add punctuation and change case, but it must neither cut nor shift anything. */
export function meansTheSame(given: string, held: string): boolean {
  if (tidy(given) == tidy(held)) return true;
  if (hasEmptySlots(given, held)) return false;
  const [wanted, kept] = [amountIn(given, "."), amountIn(held)];
  if (wanted && kept && (wanted.isExact || kept.isExact)) return wanted.amount == kept.amount;

  const letters = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  // In a number or a code, separators are a matter of style. In other text, only blanks are.
  const isCode = /^[^@]*\d[^@]*$/.test(given) && given.length < 40;
  const needed = given.toLowerCase().replace(isCode ? /[\s().,/-]/g : /\s/g, "");
  let at = 0;
  for (const unit of held.toLowerCase().split("")) if (unit == needed[at]) at++;
  return at == needed.length && letters(given) == letters(held);
}

/** An amount is exact if it has a sign or decimals, since its punctuation then has a meaning. */
function amountIn(
  text: string,
  decimalMark?: string,
): { amount: number; isExact: boolean } | undefined {
  const found =
    text.length < 40 && /^[^\p{L}\d-]*(-?\d[\d\s.,']*?)(?:([.,])(\d+))?[^\p{L}\d]*$/u.exec(text);
  if (!found) return undefined;
  const [, whole = "", point = "", fraction = ""] = found;
  // Three digits after a mark may be thousands, and a mark that repeats is a separator.
  const hasDecimals =
    !!point &&
    !whole.includes(point) &&
    (point == decimalMark || fraction.length != 3 || /^-?0$/.test(whole));
  const digits = whole.replace(/[^\d-]/g, "");
  return {
    amount: Number(digits + (hasDecimals ? "." : "") + fraction),
    isExact: hasDecimals || digits.startsWith("-"),
  };
}

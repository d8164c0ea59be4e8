// Matching the word lists of words.json, which words.py reads in the same way.
// Import a list from there by its name, so that only the lists in use are bundled.

const WORD_BREAK = /(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])|[^\p{L}\p{N}]+/gu;
const LONGEST_TEXT = 2000;

export const unaccented = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");

/** Lower case, no accents, and one space between words: `cardNo_2` is "card no 2". */
export const plain = (text: string): string =>
  unaccented(text.slice(0, LONGEST_TEXT))
    .replace(WORD_BREAK, " ")
    .replace(/ +/g, " ")
    .trim()
    .toLowerCase();

/** One regular expression for a list, to be used on `plain` text. */
export const anyOf = (list: string[]): RegExp => RegExp(unaccented(list.join("|")));

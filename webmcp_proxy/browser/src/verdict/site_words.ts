// Which of a page's lines are the site's answer, and what they hold against which field.

import type { Recording, Remark, Verdict } from "./recording";
import { agreed, verdictOfWords } from "./wording";

const MOST_PAGE_LINES = 8; // A page of its own has said what matters by then.

/** What a line says by its mark and its words. */
export function toneOf({ text, mark, field, isNotice, showsInput }: Remark): Verdict | undefined {
  // The visitor's own text may thank or apologise too.
  const byWords = showsInput && !isNotice ? undefined : verdictOfWords(text);
  switch (mark) {
    case "error":
      return agreed(["no", byWords]);
    case "success":
      return agreed([!field && "yes", byWords]); // Beside a field, it only says "looks good".
    case "warning":
      return byWords ?? "no";
    case "red":
      return byWords ?? (field ? "no" : undefined);
    default:
      return byWords;
  }
}

const isHint = (line: Remark) => !!line.field && !line.isNotice && !toneOf(line);

/** A form that was accepted and emptied may at once complain of its empty fields. */
export function complainsOfEmptiness(it: Recording): boolean {
  const thanks = it.lines.some((line) => !line.field && !line.isOld && toneOf(line) == "yes");
  const wasReset = !it.isNewDocument && !it.lines.some((line) => line.field && line.isInReply);
  return it.form == "emptied" && it.mayHaveLeft && (thanks || wasReset);
}

/** The lines that answer the form, with notices first. */
export function siteWords(it: Recording): Remark[] {
  const isNoise = (line: Remark) => line.field && toneOf(line) == "no" && complainsOfEmptiness(it);
  const lines = it.lines.filter((line) => !isHint(line) && !isNoise(line));
  const fresh = lines.filter((line) => !line.isOld);
  const notices = fresh.filter((line) => line.isNotice);
  const near = fresh.filter((line) => !line.isNotice && line.isNear);
  if (notices.some((line) => line.isNear || toneOf(line))) {
    // A notice that says neither yes nor no may be about something else, so it comes last.
    const plain = notices.filter((line) => !toneOf(line));
    const echoes = notices.some(toneOf)
      ? []
      : fresh.filter((line) => line.showsInput && !line.isNotice);
    return [...notices.filter(toneOf), ...near.filter(toneOf), ...echoes, ...plain];
  }
  // A page may leave a message as it is when the new one would be the same.
  const old = lines.filter((line) => line.isOld);
  const mayBeSaidAgain = it.form == "filled" || it.isNewDocument || !fresh.length;
  if (old.length && mayBeSaidAgain && !near.some(toneOf)) return [...old, ...notices, ...near];
  if (near.length && it.form != "gone") return [...notices, ...near];
  const rest = fresh.filter((line) => !line.isNotice && !line.isNear);
  const isPageOfItsOwn = it.form == "gone" && (it.isNewDocument || it.isAtOtherPath);
  const others = near.length && !isPageOfItsOwn ? near : [...near, ...rest];
  return [...notices, ...others.slice(0, MOST_PAGE_LINES)];
}

/** What the page holds against each field. The text is empty for a field that is only marked. */
export function complaintsIn(it: Recording): Map<string, string> {
  if (complainsOfEmptiness(it)) return new Map();
  const complaints = new Map(it.invalidFields.map(({ name, message }) => [name, message ?? ""]));
  const texts = new Map<string, string[]>();
  for (const line of it.lines) {
    const isComplaint = toneOf(line) == "no" || (complaints.has(line.field!) && line.isNotice);
    if (line.field && isComplaint)
      texts.set(line.field, [...(texts.get(line.field) ?? []), line.text]);
  }
  for (const [field, own] of texts) complaints.set(field, [...new Set(own)].join(" "));
  return complaints;
}

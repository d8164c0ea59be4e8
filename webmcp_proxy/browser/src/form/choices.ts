// The words for a list's choices, finding the one that is meant, and answering a miss.

import { cut, tidy } from "../page/text";
import { groupBy } from "../platform/collections";
import { plain, unaccented } from "../platform/words";

const LONGEST_MISS = 400;
const MOST_NEAREST = 8;

export interface Choice {
  /** What a person sees. */
  label: string;
  value: string;
  /** The heading that it stands under. */
  group?: string;
}

/** Gives each choice a label that is neither empty nor another's. */
export function distinctLabels<T extends Choice>(choices: T[]): T[] {
  const labelled = choices.map((choice, at) => ({
    ...choice,
    label: choice.label || choice.value || String(at + 1),
  }));
  for (const alike of groupBy(labelled, ({ label }) => label).values()) {
    if (alike.length == 1) continue;
    const differ = (marks: unknown[]) =>
      marks.every(Boolean) && new Set(marks).size == alike.length;
    const marks =
      [alike.map(({ group }) => group), alike.map(({ value }) => value)].find(differ) ??
      alike.map((_, at) => at + 1);
    alike.forEach((choice, at) => (choice.label += ` (${marks[at]})`));
  }
  return labelled;
}

/** Its words come before its value. A looser spelling counts only if it fits one choice alone. */
export function choiceFor<T extends Choice>(choices: T[], wanted: string): T | undefined {
  const only = (spell: (text: string) => string, key: "label" | "value") => {
    const spelled = spell(wanted);
    const found = choices.filter((choice) => spell(choice[key]) == spelled);
    return spelled && found.length == 1 ? found[0] : undefined;
  };
  const loosely = (text: string) => unaccented(tidy(text)).toLowerCase().replace(/[‘’]/g, "'");
  return (
    choices.find(({ label }) => label == wanted) ??
    only(String, "value") ??
    only(loosely, "label") ??
    only(loosely, "value")
  );
}

/** Why `wanted` is refused: all the choices if they are few, and else the nearest. */
export function missOf(choices: Pick<Choice, "label">[], wanted: string): string {
  const labels = [...new Set(choices.map(({ label }) => label))];
  const separator = labels.some((label) => label.includes(",")) ? " | " : ", ";
  const whole = "must be one of: " + labels.join(separator);
  if (whole.length <= LONGEST_MISS) return whole;
  const near = nearest(labels, wanted).join(separator);
  return cut(`not among the ${labels.length} choices; the nearest are: ${near}`, LONGEST_MISS);
}

/** By the pairs of letters that they share with `wanted`. "UK" is also near "United Kingdom". */
export function nearest(labels: string[], wanted: string): string[] {
  const pairsOf = (text: string) =>
    new Set([...text, " "].map((letter, at, letters) => (letters[at - 1] ?? " ") + letter));
  const target = plain(wanted);
  const targetPairs = pairsOf(target);
  const scoreOf = (label: string) => {
    const text = plain(label);
    const pairs = pairsOf(text);
    const shared = [...pairs].filter((pair) => targetPairs.has(pair)).length;
    const initials = text.replace(/(\S)\S* ?/gu, "$1");
    const isShortForIt =
      text.includes(target) || (initials.length > 1 && target.startsWith(initials));
    return shared / (pairs.size + targetPairs.size) + (isShortForIt ? 0.3 : 0);
  };
  return labels
    .map((label) => ({ label, score: scoreOf(label) }))
    .sort((one, other) => other.score - one.score)
    .slice(0, MOST_NEAREST)
    .map(({ label }) => label);
}

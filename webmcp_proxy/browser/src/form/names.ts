// The names of a tool's parameters. Model APIs take only [A-Za-z0-9_.-]{1,64}.

import { plain, unaccented } from "../platform/words";

const LONGEST = 64;
const MOST_WORDS = 5;

/** `contact[email]` is `contact_email`. Empty if nothing is left. */
export const safeName = (name: string): string =>
  /^[\w.-]+$/.test(name) && name != "__proto__"
    ? name.slice(0, LONGEST)
    : name
        .replace(/[^\w.-]+/g, "_")
        .replace(/^_+|_+$/g, "")
        .slice(0, LONGEST);

/** "Your e-mail" is `your_e_mail`. Empty for a label in another script. */
export function nameFromLabel(label: string): string {
  const words = plain(unaccented(label).toLowerCase().replace(/ß/g, "ss")).split(" ");
  const name = safeName(words.slice(0, MOST_WORDS).join("_"));
  return /[a-z]/.test(name) ? name : "";
}

export interface NameRequest {
  /** What tells the field apart from one reading of its form to the next. */
  key: string;
  wanted: string;
  /** It gets its name before the others, as a field in sight whose own name needs no change. */
  comesFirst: boolean;
}

/**
 * Gives each request a name of its own, and numbers equal ones in their order. `given` holds the
 * names of earlier readings, so that a field which appears later shifts no other field's number.
 */
export function distinctNames(requests: NameRequest[], given: Map<string, string>): string[] {
  const taken = new Set<string>();
  const take = (name?: string) => (name && !taken.has(name) && taken.add(name) ? name : undefined);
  const occurrences = new Map<string, number>();
  const keys = requests.map(({ key, wanted }) => {
    const count = (occurrences.get(key) ?? 0) + 1;
    occurrences.set(key, count);
    return `${count} ${wanted} ${key}`;
  });
  const lastNumbers = new Map<string, number>();

  function numbered(wanted: string): string {
    for (let number = (lastNumbers.get(wanted) ?? (wanted ? 1 : 0)) + 1; ; number++) {
      const suffix = `_${number}`;
      const name = take((wanted || "field").slice(0, LONGEST - suffix.length) + suffix);
      lastNumbers.set(wanted, number);
      if (name) return name;
    }
  }

  const names = keys
    .map((key) => take(given.get(key)))
    .map((name, at) => name ?? (requests[at]!.comesFirst ? take(requests[at]!.wanted) : undefined))
    .map((name, at) => name ?? take(requests[at]!.wanted) ?? numbered(requests[at]!.wanted));
  names.forEach((name, at) => given.set(keys[at]!, name));
  return names;
}

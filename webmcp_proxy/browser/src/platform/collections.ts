// Small helpers for lists and maps.

export const unique = <T>(items: T[]): T[] => [...new Set(items)];

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Keeps each answer until the running code next awaits, as the page cannot act before then. */
export function cachedForNow<Key, T>(compute: (key: Key) => T): (key: Key) => T {
  const answers = new Map<Key, T>();
  return (key) => {
    if (answers.size == 0) queueMicrotask(() => answers.clear());
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key)!;
  };
}

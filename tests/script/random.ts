// Seeded random input for property-based tests, so that a failure can be repeated.

export interface Random {
  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number): number;
  pick<T>(items: readonly T[]): T;
  text(alphabet: string, longest: number): string;
}

/** Runs `check` many times, each time with other random input. */
export function forAll(check: (random: Random) => void, times = 500): void {
  let state = 1;
  const below = (limit: number) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
  const text = (alphabet: string, longest: number) =>
    Array.from({ length: below(longest + 1) }, () => pick([...alphabet])).join("");
  for (let round = 0; round < times; round++) check({ below, pick, text });
}

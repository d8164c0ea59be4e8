// Whether an address is one that the config names.

/** A stray percent sign stands for itself. */
export const decoded = (text: string): string =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run;
    }
  });

export function parseUrl(text: string, base = document.baseURI): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

export const withoutFragment = (url: string): string => url.replace(/#.*/, "");

const anyMatches = (pattern: Pattern, texts: string[]) =>
  texts.some((text) => RegExp(pattern, "su").test(text));

export function isAt({ paths, query }: Place, address = location.href): boolean {
  const url = new URL(address);
  const path = decoded(url.pathname).replace(/\/$/, "");
  return (
    anyMatches(paths, [path, path + "/"]) &&
    query.every(([name, value]) => anyMatches(value, url.searchParams.getAll(name)))
  );
}

// What we keep for this tab. Where storage is forbidden or full, it lasts as long as the page.

const PREFIX = "webmcp:";
const unsaved = new Map<string, unknown>();

export function load<T>(key: string): T | undefined {
  try {
    return (unsaved.get(key) ??
      JSON.parse(sessionStorage.getItem(PREFIX + key)!) ??
      undefined) as T;
  } catch {
    return undefined;
  }
}

/** Without a value, the key is removed. */
export function save(key: string, value?: unknown): void {
  unsaved.delete(key);
  try {
    if (value) sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
    else sessionStorage.removeItem(PREFIX + key);
  } catch {
    unsaved.set(key, value);
  }
}

/** Stands for a text that we must recognise, but should not keep: two FNV-style hashes in 53 bits. */
export function hashOf(text: string): number {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ (low >>> 7), 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

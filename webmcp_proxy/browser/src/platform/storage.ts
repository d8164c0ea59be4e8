// What we keep for this tab. Where storage is forbidden, full or cleared, memory stands in.

const PREFIX = "webmcp:";
const inMemory = new Map<string, string>();

export function load<T>(key: string): T | undefined {
  let text = inMemory.get(key);
  try {
    // Another page or frame of this tab may have stored something newer.
    text = sessionStorage.getItem(PREFIX + key) ?? text;
  } catch {
    // The browser forbids storage here.
  }
  return text ? JSON.parse(text) : undefined;
}

/** Some old libraries give arrays a `toJSON` that turns them into text. */
function keepArrays(this: Record<string, unknown>, key: string, value: unknown): unknown {
  return Array.isArray(this[key]) ? this[key] : value;
}

export const toJson = (value: unknown): string => JSON.stringify(value, keepArrays);

export function save(key: string, value: unknown): void {
  const text = toJson(value);
  if (!inMemory.size) window.addEventListener("pagehide", storeAgain);
  inMemory.set(key, text);
  try {
    sessionStorage.removeItem(PREFIX + key); // If storage is full, no older value may remain.
    sessionStorage.setItem(PREFIX + key, text);
  } catch {
    // Memory has it for as long as this page lasts.
  }
}

/** The page may have cleared its storage, and the next page needs what we kept there. */
function storeAgain(): void {
  for (const key of inMemory.keys()) save(key, load(key));
}

/** Stands for a text that we must recognise, but should not keep: two FNV-style hashes in 53 bits. */
export function hashOf(text: string): number {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ (low >>> 7), 0x5bd1e995);
  }
  const [high21Bits, lowUnsigned] = [high >>> 11, low >>> 0];
  return high21Bits * 2 ** 32 + lowUnsigned;
}

// Input that a tool is likely to accept, so that a try needs no typing.

/** @typedef {import("./dom.js").Json} Json */

const LONG_TEXT = /message|comment|details|review|question|body|nachricht|mensaje/i;
/** @type {[RegExp, string][]} */
const SAMPLES = [
  [/e-?mail|courriel|correo/i, "visitor@example.org"],
  [/\b(uri|url|website)\b/i, "https://example.org/"],
  [/\bpath\b/i, "/"],
  [/phone|\btel|mobile/i, "+12025550143"],
  [/\bzip|post(al)?.?code/i, "10001"],
  [LONG_TEXT, "This is a test of the form. Please ignore it."],
];

/** @type {(name: string, schema: Json) => string} */
const wordsOf = (name, schema) => `${schema.format ?? ""} ${name} ${schema.description ?? ""}`;

/** @type {(name: string, schema: Json) => boolean} */
export const isLongText = (name, schema) => LONG_TEXT.test(wordsOf(name, schema));

/**
 * Text that fits a simple pattern: its first alternative, each part as often as it must be.
 * @type {(pattern: string) => string}
 */
const textFitting = (pattern) => {
  const ascii = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
  const flat = pattern.replace(/\|[^()]*/g, "").replace(/^\^|\$$|(?<!\\)(\((\?:)?|\)[?*+]?)/g, "");
  const parts = flat.matchAll(/(\[(?:\\.|[^\]])*\]|\\.|.)(?:\{(\d+)(?:,\d*)?\}|([?*])|\+)?/g);
  return Array.from(parts, ([, part, count, optional]) => {
    const fitting = ["1", "A", "a", ...ascii].find((each) => new RegExp(part).test(each));
    return (fitting ?? "").repeat(optional ? 0 : Number(count ?? 1));
  }).join("");
};

/** @type {(name: string, schema: Json) => string} */
const sampleText = (name, schema) => {
  const day = new Date();
  day.setDate(day.getDate() + 7 + ((10 - day.getDay()) % 7)); // A Wednesday, when most are open.
  const date = day.toLocaleDateString("sv");
  const dates = [date, `${date}T10:00`, "10:00", date.slice(0, 7), `${date.slice(0, 4)}-W50`];
  const known = { date, time: "10:00", "date-time": dates[1], month: dates[3], week: dates[4] };
  const byWords = SAMPLES.find(([words]) => words.test(wordsOf(name, schema)))?.[1] ?? "Test";
  const text = /** @type {Json} */ (known)[schema.format] ?? byWords;
  const sized = text.padEnd(schema.minLength ?? 0, "x").slice(0, schema.maxLength);
  // Chromium gives a pattern as the format of times.
  const pattern = schema.pattern ?? (schema.format?.startsWith("^") ? schema.format : "");
  try {
    const whole = new RegExp(`^(?:${pattern || ".*"})$`);
    return [sized, ...dates].find((each) => whole.test(each)) ?? textFitting(pattern);
  } catch {
    return sized;
  }
};

/** @type {(name: string, schema: Json) => unknown} */
export const sampleOf = (name, schema) => {
  if (schema.default !== undefined) return schema.default;
  if (schema.enum) return schema.enum.find(Boolean);
  if (schema.type == "array") return [sampleOf(name, schema.items ?? {})];
  if (schema.type == "boolean") return true;
  if (schema.type == "string") return sampleText(name, schema);
  return Math.min(Math.max(1, schema.minimum ?? 1), schema.maximum ?? Infinity);
};

/**
 * Input for a search that should find something: the word that the page's titles and links use most.
 * @type {(schema: Json, page: Document) => Json}
 */
export const sampleQuery = ({ properties = {} }, page) => {
  const name = Object.keys(properties).find(
    (key) => properties[key].type == "string" && !properties[key].enum,
  );
  const titles = page.querySelectorAll("title, :is(h1, h2, h3, a):not(form *, nav *, footer *)");
  const text = Array.from(titles, (each) => each.textContent)
    .join(" ")
    .toLowerCase();
  const uses = [...Map.groupBy(text.match(/\p{L}{4,}/gu) ?? [], String).values()];
  const word = uses.sort((a, b) => b.length - a.length)[0]?.[0];
  return name && word ? { [name]: word } : {};
};

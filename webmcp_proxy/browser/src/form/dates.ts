// Writing a date as a field wants it, and reading the dates and months that a page shows.

import { plain } from "../platform/words";

const FORMAT = /^(?=.*D)(?=.*M)(?=.*Y)[DMY]([-./ ]+[DMY]){2}$/;

export interface Day {
  year: number;
  /** January is 1. */
  month: number;
  day: number;
}

/** Undefined unless the text is a real day, written as YYYY-MM-DD. */
export function parseDay(text: string): Day | undefined {
  if (!/^\d{4}-\d\d-\d\d$/.test(text) || new Date(text).toJSON()?.slice(0, 10) != text)
    return undefined;
  const [year, month, day] = text.split("-").map(Number) as [number, number, number];
  return { year, month, day };
}

/** "dd/mm/yyyy" and "TT.MM.JJJJ" give "D/M/Y" and "D.M.Y". */
export function formatFromHint(hint: string): string | undefined {
  if (hint.length > 20 || /\d/.test(hint)) return undefined;
  // In any language, the year has four letters, and nearly everywhere the month is an M.
  const format = hint
    .trim()
    .replace(/(\p{L})\1{3}/u, "4")
    .replace(/[mм]{2}/iu, "2")
    .replace(/(\p{L})\1/u, "1")
    .replace("1", "D")
    .replace("2", "M")
    .replace("4", "Y");
  return FORMAT.test(format) ? format : undefined;
}

export function formatDay({ year, month, day }: Day, format: string): string {
  const padded = (number: number, width: number) => String(number).padStart(width, "0");
  const parts: Record<string, string> = {
    Y: padded(year, 4),
    M: padded(month, 2),
    D: padded(day, 2),
  };
  return format.replace(/[YMD]/g, (unit) => parts[unit]!);
}

const namesByLanguage = new Map<string, string[][]>();

/** For each month, the ways in which the language writes it. */
function monthNames(language: string): string[][] {
  let names = namesByLanguage.get(language);
  if (!names) {
    const formats = (["long", "short"] as const).flatMap((month) => [
      new Intl.DateTimeFormat(language, { month, calendar: "gregory" }),
      new Intl.DateTimeFormat(language, { month, day: "numeric", calendar: "gregory" }),
    ]);
    names = Array.from({ length: 12 }, (_, at) =>
      formats.map((format) => {
        const parts = format.formatToParts(new Date(2001, at, 15));
        return plain(parts.find(({ type }) => type == "month")!.value);
      }),
    );
    namesByLanguage.set(language, names);
  }
  return names;
}

/** The first month that the text names, in one of these languages or in English. */
export function monthNamedIn(text: string, languages: string[]): number | undefined {
  const numbered = /(\d{1,2})\s*[月월]/.exec(text);
  if (numbered) return Number(numbered[1]);
  const tables = [...languages, "en"].map(monthNames);
  for (const word of plain(text).match(/\p{L}+/gu) ?? []) {
    for (const table of tables) {
      const at = table.findIndex((names) => names.includes(word));
      if (at >= 0) return at + 1;
    }
  }
  return undefined;
}

/** Whether the text shows this day and nothing else. With no format, any order of its parts counts. */
export function showsDay(text: string, wanted: Day, languages: string[], format?: string): boolean {
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const values: Record<string, number[]> = {
    D: [wanted.day],
    M: [wanted.month],
    Y: [wanted.year, wanted.year % 100],
  };
  const isInOrder = (order: string) =>
    numbers.length == order.length &&
    [...order].every((unit, at) => values[unit]!.includes(numbers[at]!));
  if (numbers.length == 3) {
    return (format ? [format.replace(/[^DMY]/g, "")] : ["DMY", "MDY", "YMD"]).some(isInOrder);
  }
  // A weekday's short name may be a month's too, so each word is tried.
  const namesTheMonth = text
    .split(/\s+/)
    .some((word) => monthNamedIn(word, languages) == wanted.month);
  return namesTheMonth && ["DY", "YD", "D"].some(isInOrder);
}

/** How many numbers after the first of the month a day stands. The first is day 0. */
const LAYOUTS: ((day: number) => number)[] = [
  (day) => day,
  // Each week has its number, and the month may begin on any weekday.
  ...[0, 1, 2, 3, 4, 5, 6].map((weekday) => (day: number) => day + Math.floor((day + weekday) / 7)),
  // Each day has a figure, such as a price.
  (day) => 2 * day,
];

/**
 * Where the days of one month stand among a calendar's texts. Days of the months beside it, and the
 * numbers of the weeks, are passed over.
 */
export function daysOfOneMonth(texts: string[]): number[] | undefined {
  const numbers = texts.flatMap((text, at) =>
    /^\d{1,2}$/.test(text) ? { number: Number(text), at } : [],
  );
  for (let start = 0; start < numbers.length; start++) {
    for (const placeOf of LAYOUTS) {
      const places: number[] = [];
      for (let day = 0; day < 31; day++) {
        const cell = numbers[start + placeOf(day)];
        if (cell?.number != day + 1) break;
        places.push(cell.at);
      }
      if (places.length >= 28) return places;
    }
  }
  return undefined;
}

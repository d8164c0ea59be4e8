import assert from "node:assert/strict";
import { test } from "node:test";
import * as choices from "../../webmcp_proxy/browser/src/form/choices";
import * as dates from "../../webmcp_proxy/browser/src/form/dates";
import { distinctNames, nameFromLabel, safeName } from "../../webmcp_proxy/browser/src/form/names";
import { hasEmptySlots, meansTheSame } from "../../webmcp_proxy/browser/src/form/same_text";
import { forAll, type Random } from "./random";

const NAME = /^[A-Za-z0-9_.-]{1,64}$/;

const digitsOf = (random: Random, count: number) =>
  Array.from({ length: count }, () => random.below(10)).join("");
const severalOf = <T>(random: Random, make: () => T) =>
  Array.from({ length: 1 + random.below(8) }, make);
const choicesOf = (...labels: string[]) => labels.map((label, at) => ({ label, value: `v${at}` }));
const dayOf = (random: Random) => ({
  year: 1900 + random.below(200),
  month: 1 + random.below(12),
  day: 1 + random.below(28),
});

test("a page may change the style of a text", () => {
  for (const [given, held] of [
    ["2025550143", "(202) 555-0143"],
    ["sw1a1aa", "SW1A 1AA"],
    ["  Ann   Lee ", "Ann Lee"],
    ["1234.5", "$1,234.50"],
    ["1234.5", "1.234,50 €"],
    ["1000", "1,000"],
  ] as const) {
    assert.ok(meansTheSame(given, held), `${given} and ${held}`);
  }
});

test("a page may not change the meaning of a text", () => {
  for (const [given, held] of [
    ["2025550143", "+20(255)501-43-__"],
    ["+1 202 555 0143", "1202555014"],
    ["12.5", "125"],
    ["125", "1.25"],
    ["-5", "5"],
    ["ann.lee@example.test", "annlee@example.test"],
    ["Zoë", "Zo"],
    ["Ann", ""],
  ] as const) {
    assert.ok(!meansTheSame(given, held), `${given} and ${held}`);
  }
});

test("a mask keeps a number only if it keeps each digit and has no place left", () => {
  forAll((random) => {
    const mask = random.pick(["(___) ___-____", "____ ____", "__/__/__", "___-___"]);
    const places = mask.split("_").length - 1;
    const given = digitsOf(random, places - 2 + random.below(5));
    const unused = [...given];
    const held = mask.replace(/_/g, () => unused.shift() ?? "_");
    assert.equal(meansTheSame(given, held), given.length == places, `${given} and ${held}`);
    assert.equal(hasEmptySlots(given, held), given.length < places);
  });
});

test("any text means itself, and no longer does with a letter more", () => {
  forAll((random) => {
    const text = random.text("aZé19 .,-_@#", 20);
    assert.ok(meansTheSame(text, text));
    assert.ok(!meansTheSame(text + "x", text), text);
  });
});

test("names come from the markup or the label", () => {
  assert.equal(safeName("contact[email]"), "contact_email");
  assert.equal(safeName("__proto__"), "proto");
  assert.equal(nameFromLabel("Straße & Größe"), "strasse_grosse");
  assert.equal(nameFromLabel("名前"), "");
});

test("names are valid and distinct, and stay when another field appears", () => {
  forAll((random) => {
    const requestFor = (key: string) => ({ key, wanted: safeName(key), comesFirst: false });
    const keys = severalOf(random, () => random.text("a_2[]é", 3).repeat(random.pick([1, 40])));
    const given = new Map<string, string>();
    const names = distinctNames(keys.map(requestFor), given);
    assert.ok(names.every((name) => NAME.test(name)));
    assert.equal(new Set(names).size, keys.length);
    assert.deepEqual(distinctNames(["a!", ...keys].map(requestFor), given).slice(1), names);
  });
});

test("a choice is found by its words, then its value, then a spelling that only it has", () => {
  const list = choicesOf("Café", "v0", "US", "us");
  const found = (wanted: string) => choices.choiceFor(list, wanted)?.label;
  assert.deepEqual(["v0", "v2", " CAFE", "Us"].map(found), ["v0", "US", "Café", undefined]);
});

test("each choice gets words of its own, by which it is found", () => {
  forAll((random) => {
    const list = choices.distinctLabels(
      severalOf(random, () => ({
        label: random.text("ab", 1),
        value: random.text("a1", 1),
        group: random.text("gh", 1),
      })),
    );
    for (const each of list) assert.equal(choices.choiceFor(list, each.label), each);
    assert.ok(list.every(({ label }) => label != ""));
  });
});

test("a miss is answered with all choices, or with the nearest of many", () => {
  assert.equal(choices.missOf(choicesOf("a, b", "c"), "d"), "must be one of: a, b | c");
  const many = choicesOf(...Array.from({ length: 99 }, (_, at) => `Plot ${at}`), "United Kingdom");
  assert.match(choices.missOf(many, "UK"), /100 choices; the nearest are: United Kingdom,/);
});

test("only a real day is a date", () => {
  assert.deepEqual(dates.parseDay("2028-02-29"), { year: 2028, month: 2, day: 29 });
  for (const text of ["2027-02-29", "2027-13-01", "1.3.2027"]) assert.ok(!dates.parseDay(text));
});

test("a hint in any language gives the order of a date", () => {
  const hints = ["dd/mm/yyyy", "TT.MM.JJJJ", "ГГГГ-ММ-ДД", "mm/yyyy", "Your name"];
  const formats = ["D/M/Y", "D.M.Y", "Y-M-D", undefined, undefined];
  assert.deepEqual(hints.map(dates.formatFromHint), formats);
});

test("a day that is written in a format shows that day, and no other", () => {
  forAll((random) => {
    const day = dayOf(random);
    const format = random.pick(["D/M/Y", "M-D-Y", "Y.M.D"]);
    const text = dates.formatDay(day, format);
    assert.ok(dates.showsDay(text, day, [], format));
    const swapped = { ...day, month: day.day, day: day.month };
    assert.equal(dates.showsDay(text, swapped, [], format), day.day == day.month);
    assert.deepEqual(dates.parseDay(dates.formatDay(day, "Y-M-D")), day);
  });
});

test("a month is read in the page's language, or in English", () => {
  const months = ["März 2027", "Sep 2027", "2027年4月", "2027"];
  const found = months.map((text) => dates.monthNamedIn(text, ["de"]));
  assert.deepEqual(found, [3, 9, 4, undefined]);
});

test("a month's days are found among its neighbours' days and the numbers of the weeks", () => {
  forAll((random) => {
    const [before, length] = [random.below(7), 28 + random.below(4)];
    const firstWeek = random.pick([undefined, 1 + random.below(47)]);
    const texts = ["Mo", "Tu"];
    const places: number[] = [];
    for (let cell = 0; cell < 42; cell++) {
      if (firstWeek && cell % 7 == 0) texts.push(String(firstWeek + cell / 7));
      const day = cell - before + 1;
      if (day >= 1 && day <= length) places.push(texts.length);
      texts.push(String(day < 1 ? 31 + day : day > length ? day - length : day));
    }
    assert.deepEqual(dates.daysOfOneMonth(texts), places, texts.join(" "));
  });
});

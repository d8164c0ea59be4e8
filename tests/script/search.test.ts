import assert from "node:assert/strict";
import { test } from "node:test";
import { excerptOf, withExcerpts } from "../../webmcp_proxy/browser/src/search/excerpts";
import * as words from "../../webmcp_proxy/browser/src/search/search_words";
import { forAll } from "./random";

const FILLER = "Every garden is different. ".repeat(20);

test("search words come from texts and choices, without accents or short words", () => {
  const input = { q: "A Café in the café", family: ["Ferns"], max: 12, open: true };
  assert.deepEqual(words.searchWordsIn(input), ["cafe", "the", "ferns"]);
  assert.deepEqual(words.searchWordsIn({ q: "盆栽" }), ["盆栽"]);
});

test("a word is found without its ending, case or accents", () => {
  assert.ok(words.mentions("CAFÉ noir", ["cafe"]));
  assert.ok(words.mentions("One orchid", ["orchids"]));
  assert.ok(!words.mentions("One orchid", ["fern"]));
});

test("folding moves no letter", () => {
  forAll((random) => {
    const text = random.text("aZ İßﬁÉ\u0301😀한", 30);
    assert.equal(words.folded(text).length, text.length);
  });
});

test("an excerpt begins with the sentence that has the most of the words", () => {
  const text = `A fern. ${FILLER}Water a fern every five days. ${FILLER}`;
  const excerpt = excerptOf(text, ["fern", "water"], 50);
  assert.equal(excerpt, "…Water a fern every five days. Every garden is…");
  assert.equal(excerptOf(text, ["moss"], 24), "A fern. Every garden is…");
});

test("an excerpt is a piece of its text, fits, has the word and splits no character", () => {
  forAll((random) => {
    const text = `${random.text("ab .😀語", 300)}Fern${random.text("ab .😀語", 300)}`;
    const length = 70 + random.below(100);
    const excerpt = excerptOf(text, ["fern"], length);
    assert.ok(excerpt.length <= length && excerpt.includes("Fern"), excerpt);
    assert.ok(text.includes(excerpt.replaceAll("…", "")));
    assert.doesNotThrow(() => encodeURIComponent(excerpt));
  });
});

test("five hits fit the room, and fewer hits get longer excerpts", () => {
  const item = { title: "Boston fern", url: "https://shop.example/boston-fern/", text: FILLER };
  const five = withExcerpts(Array(10).fill(item), ["fern"], 1150).slice(0, 5);
  assert.ok(JSON.stringify(five).length <= 1150);
  assert.ok(five[0]!.text!.length > 100);
  assert.ok(withExcerpts([item], ["fern"], 1150)[0]!.text!.length > 350);
});

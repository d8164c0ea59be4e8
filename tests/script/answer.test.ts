// An answer's limit in size.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answerOf } from "../../webmcp_proxy/browser/src/call/answer";
import { forAll } from "./random";

test("an answer fits its budget, and never holds a cut URL", () =>
  forAll(({ text, below }) => {
    const long = () => text('a "é\n😀', 5).repeat(below(200));
    const list = () => Array.from({ length: below(12) }, long);
    const table = () => list().map((each, at): [string, string] => [`field_${at}`, each]);
    const url = long();
    const answer = answerOf("t", "error", {
      message: long(),
      items: list(),
      filled: list(),
      fields: new Map(table()),
      parameters: Object.fromEntries(table()),
      url,
    });
    assert.ok([...JSON.stringify(answer)].length <= 1500);
    assert.equal(answer.url ?? url, url);
  }, 100));

test("a count of nought stays, and what is empty goes", () => {
  const answer = answerOf("t", "success", { items: [], on_this_page: 0, filled: [], message: "" });
  assert.deepEqual(answer, { tool: "t", outcome: "success", items: [], on_this_page: 0 });
});

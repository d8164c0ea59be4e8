// Calls that were recorded on real frameworks, judged again. To renew them, run
// `python -m benchmarks.forms --record django turbo next react`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { decide } from "../../webmcp_proxy/browser/src/verdict/decide";
import type { Outcome, Recording } from "../../webmcp_proxy/browser/src/verdict/recording";

/** What the agent must be told, by what happened at the site. */
const TRUE_OUTCOMES = {
  stored: ["sent"],
  step: ["continue"],
  refused: ["error"],
  failed: ["unknown"],
  hits: ["success"],
  "no hits": ["success", "sent"],
  "search failed": ["error"],
} satisfies Record<string, Outcome[]>;

interface Call {
  name: string;
  truth: keyof typeof TRUE_OUTCOMES;
  recording: Recording;
}

// The test is bundled into another folder, and npm runs it from the project's root.
const calls = readFileSync("tests/script/recordings.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line) as Call);

/** React empties a form after a refusal too, so the signs disagree. */
const isEmptiedRefusal = (truth: Call["truth"], { form }: Recording) =>
  truth == "refused" && form == "emptied";

test("the recordings cover every kind of truth", () => {
  assert.deepEqual(new Set(calls.map(({ truth }) => truth)), new Set(Object.keys(TRUE_OUTCOMES)));
});

for (const { name, truth, recording } of calls) {
  test(`${name}: ${truth}`, () => {
    const allowed: Outcome[] = [...TRUE_OUTCOMES[truth]];
    if (isEmptiedRefusal(truth, recording)) allowed.push("unknown");
    const outcome = decide(recording);
    assert.ok(allowed.includes(outcome), `the outcome is ${outcome}`);
  });
}

// The sites are in English and German, but a verdict must not need a language that we know.
for (const { name, truth, recording } of calls.filter(
  ({ recording }) => !recording.looksLikeRead,
)) {
  test(`${name}: ${truth}, in an unknown language`, () => {
    const lines = recording.lines.map((line) => ({ ...line, text: "Kia ora rawa atu" }));
    const allowed: Outcome[] = [...TRUE_OUTCOMES[truth], "unknown"];
    const outcome = decide({ ...recording, lines });
    assert.ok(allowed.includes(outcome), `the outcome is ${outcome}`);
  });
}

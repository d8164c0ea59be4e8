// The writes of the last ten minutes in this tab, so that none is sent twice.

import { MESSAGES } from "../messages";
import { withoutFragment } from "../page/address";
import { hashOf, load, save } from "../platform/storage";
import { type Answer, fitted, refusal } from "./answer";

const MEMORY_MS = 600_000;

/** One write. It holds hashes of the input and the addresses, never those themselves. */
export interface Write {
  tool: string;
  input: number;
  /** The same without the earlier steps, as a repeat of the last step alone has it. */
  lastInput: number;
  /** It looked like a search, so doubt about it need not stop other calls. */
  isASearch?: boolean;
  urls: number[];
  at: number;
}

type Entry = Write & { answer: Answer };

const here = () => hashOf(withoutFragment(location.href));

const entries = () =>
  (load<Entry[]>("writes") ?? []).filter(({ at }) => Date.now() - at < MEMORY_MS);

/** The same last step of a form is another write if its earlier steps differed. */
export function writeOf(tool: string, input: Input): Write {
  const given = Object.entries(input)
    .map(([name, value]) => [name, String(value).trim()])
    .filter(([, value]) => value)
    .sort();
  const earlierSteps = load<number>("steps:" + tool) ?? "";
  return {
    tool,
    input: hashOf(earlierSteps + JSON.stringify(given)),
    lastInput: hashOf(JSON.stringify(given)),
    urls: [here()],
    at: Date.now(),
  };
}

/** What to say instead of sending it, if it must not be sent. */
export function answerFromHistory({ tool, input }: Write): Answer | undefined {
  const earlier = entries().filter((entry) => entry.tool == tool);
  const same = earlier.find(
    (entry) => [entry.input, entry.lastInput].includes(input) && entry.urls.includes(here()),
  );
  if (same) {
    const { answer } = same;
    return fitted({
      ...answer,
      message: `${MESSAGES.repeated} ${answer.message ?? answer.outcome}`,
    });
  }
  const isInDoubt = earlier.some(
    ({ answer, isASearch }) => answer.outcome == "unknown" && !isASearch,
  );
  return isInDoubt ? refusal(tool, MESSAGES.locked) : undefined;
}

/** Without an answer, the write is forgotten. */
export function record(write: Write, answer?: Answer): void {
  const { tool, input, at } = write;
  const kept = entries().filter((entry) => entry.tool != tool || entry.at != at);
  if (answer?.outcome == "continue") save("steps:" + tool, input);
  else if (answer && answer.outcome != "error") {
    kept.push({ ...write, urls: [...write.urls, here()], answer });
    if (answer.outcome != "unknown") save("steps:" + tool);
  }
  save("writes", kept);
}

/** The hashes of the lines that the tool's last answer gave as the site's words. */
export const lastSaid = (tool: string): number[] => load("said:" + tool) ?? [];

export const recordSaid = (tool: string, lines: number[]): void =>
  save("said:" + tool, lines.slice(0, 20));

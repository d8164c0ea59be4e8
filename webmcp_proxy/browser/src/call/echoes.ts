// A site's answer may repeat what was typed. The agent is told it whole, but it is not stored.

import type { Answer } from "./answer";

const ENOUGH_TO_FIND = 20; // Characters. The answer may have cut the rest of a line.

const echoesIn = new WeakMap<Answer, string[]>();

/** `lines` are those of the page that show the input. */
export function noteEchoes(answer: Answer, lines: string[]): Answer {
  echoesIn.set(answer, lines);
  return answer;
}

/** The answer, with its message up to the first such line. */
export function withoutEchoes(answer: Answer): Answer {
  const { message = "" } = answer;
  const starts = (echoesIn.get(answer) ?? [])
    .map((line) => message.indexOf(line.slice(0, ENOUGH_TO_FIND)))
    .filter((start) => start >= 0);
  if (!starts.length) return answer;
  return { ...answer, message: message.slice(0, Math.min(...starts)) + "…", fields: undefined };
}

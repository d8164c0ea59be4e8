// What the agent is told.

import { NOTHING_SENT } from "../messages";
import { cut } from "../page/text";
import { settings } from "../settings";
import type { Outcome } from "./decide";

const BUDGET = 1390; // With what a client wraps around it, an answer fits 1,500 characters.

/** What was read off a page. */
export interface Reading {
  message?: string;
  items?: unknown[];
  on_this_page?: number;
  total?: number | string;
  next?: string;
  untrusted?: boolean;
}

export interface Answer extends Reading {
  tool: string;
  outcome: Outcome;
  fields?: Record<string, string>;
  url?: string;
  isError?: boolean;
}

export function answerOf(
  tool: string,
  outcome: Outcome,
  details: Omit<Partial<Answer>, "fields"> & { fields?: Map<string, string> },
): Answer {
  const whole = {
    tool,
    outcome,
    ...details,
    fields: details.fields?.size ? Object.fromEntries(details.fields) : undefined,
    isError: outcome == "error",
  };
  const present = Object.entries(whole).filter(([, value]) => value || value === 0);
  return fitted(Object.fromEntries(present) as unknown as Answer);
}

export const listed = (fields: Map<string, string>): string =>
  [...fields].map((pair) => pair.join(": ")).join("; ");

export const failureOf = (status = 0): string =>
  status >= 400 ? `The site answered with status ${status}.` : "";

/** We refuse the call ourselves, before anything is sent. */
export function refusal(tool: string, reason: string | Map<string, string>): Answer {
  const fields = typeof reason == "string" ? undefined : reason;
  const text = fields ? listed(fields) : reason;
  return answerOf(tool, "error", { message: cut(`${NOTHING_SENT} ${text}`, 500), fields });
}

/** We cannot tell what came of it. */
export const lostAnswer = (tool: string, reads: boolean): Answer =>
  reads
    ? answerOf(tool, "error", { message: settings.mayRetry })
    : answerOf(tool, "unknown", { message: settings.unknown });

/** As Python's json.dumps would write it. */
const sizeOf = (answer: Answer) =>
  [...JSON.stringify(answer, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ")].length;

export function fitted(answer: Answer): Answer {
  if (answer.items) answer.items = answer.items.slice(0, 200);
  while (sizeOf(answer) > BUDGET) {
    const long = (["next", "url"] as const).find((key) => answer[key]?.[300]);
    const lastField = Object.keys(answer.fields ?? {}).at(-1);
    // A cut URL would lead elsewhere.
    if (long) delete answer[long];
    else if (answer.items?.length) answer.items.pop();
    else if (answer.message?.[300] || lastField === undefined) {
      if (!answer.message?.[1]) break;
      answer.message = cut(answer.message, [...answer.message].length >> 1);
    } else delete answer.fields![lastField];
  }
  return answer;
}

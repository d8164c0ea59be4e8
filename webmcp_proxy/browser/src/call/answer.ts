// The shape of what the agent is told, and its limit in size.

import { NOTHING_SENT } from "../messages";
import { cut } from "../page/text";
import { settings } from "../settings";
import type { Outcome, Reading } from "../verdict/recording";

const BUDGET = 1390; // With what a client wraps around it, an answer fits 1,500 characters.
const LONG = 300;
const MOST_ITEMS = 200;

export interface Answer extends Reading {
  tool: string;
  outcome: Outcome;
  fields?: Record<string, string>;
  filled?: string[];
  changed?: string[];
  parameters?: object;
  earlier?: Outcome;
  url?: string;
  isError?: boolean;
}

export type Details = Omit<Partial<Answer>, "fields"> & { fields?: Map<string, string> };

export function answerOf(tool: string, outcome: Outcome, details: Details): Answer {
  const { message, fields, filled, changed, ...rest } = details;
  const whole = {
    tool,
    outcome,
    message,
    fields: fields?.size && Object.fromEntries(fields),
    filled: filled?.length && filled,
    changed: changed?.length && changed,
    ...rest,
    isError: outcome == "error",
  };
  const isPresent = ([key, value]: [string, unknown]) =>
    value || (value === 0 && ["on_this_page", "total"].includes(key));
  return fitted(Object.fromEntries(Object.entries(whole).filter(isPresent)) as unknown as Answer);
}

export const listed = (fields: Map<string, string>): string =>
  [...fields].map((pair) => pair.join(": ")).join("; ");

export const failureOf = (status = 0): string =>
  status >= 400 ? `The site answered with status ${status}.` : "";

/** The answer when we refuse a call ourselves, before anything is sent. */
export function refusal(
  tool: string,
  reason: string | Map<string, string>,
  parameters?: object,
): Answer {
  const fields = typeof reason == "string" ? undefined : reason;
  const message = cut(`${NOTHING_SENT} ${fields ? listed(fields) : reason}`, 500);
  return answerOf(tool, "error", { message, fields, parameters });
}

/** The answer when we cannot tell what came of a form. */
export const lostAnswer = (tool: string, reads: boolean): Answer =>
  reads
    ? answerOf(tool, "error", { message: settings.mayRetry })
    : answerOf(tool, "unknown", { message: settings.unknown });

/** The length of the JSON with a space after each comma and colon, as many clients write it. */
const sizeOf = (answer: Answer) =>
  [...JSON.stringify(answer, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ")].length;

function fitted(answer: Answer): Answer {
  if (answer.items) answer.items = answer.items.slice(0, MOST_ITEMS);
  while (sizeOf(answer) > BUDGET && shorten(answer));
  return answer;
}

/** Takes off the least useful part. False if nothing is left to take. */
function shorten(answer: Answer): boolean {
  const { items, message = "", filled, changed } = answer;
  const halve = () => (answer.message = cut(message, Math.floor([...message].length / 2)));
  // A cut URL would lead elsewhere, so a long one goes whole.
  const longUrl = (["next", "url"] as const).find((key) => (answer[key]?.length ?? 0) > LONG);
  const list = [items, filled, changed].find((each) => each?.length);
  const table = [answer.parameters, answer.fields].find((each) => Object.keys(each ?? {}).length);
  if (longUrl) delete answer[longUrl];
  else if (list) list.pop();
  else if (message.length > LONG) halve();
  else if (table) Reflect.deleteProperty(table, Object.keys(table).at(-1)!);
  else if ([...message].length > 1) halve();
  else return false;
  return true;
}

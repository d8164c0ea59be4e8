// Which of a page's requests is the form's own, and not the analytics beside it.

import { fieldsOf } from "../form/fields";
import type { Form } from "../form/form";
import { valueOf } from "../form/values";
import { parseUrl } from "../page/address";
import type { Request } from "../page/requests";
import { plain } from "../platform/words";
import { fails } from "../verdict/delivery";
import type { Traffic } from "../verdict/recording";
import { verdictOfReply } from "../verdict/wording";
import { filledAmong } from "./snapshot";

const NAMES_A_READ = /(?<!re)search|filter|\b(find|get|load|fetch|suggest\w*|results)\b/;
const NAMES_A_WRITE = /\b(save|saved|create|add|new|update|delete|subscribe|alerts?)\b/;

/** What marks a request as the form's. */
export interface Payload {
  /** The words of each value that has any long enough to be recognised. */
  values: string[][];
  /** `name=value` of each field, by which short values can at least settle a tie. */
  pairs: string[];
  action: string;
}

const firstWordsOf = (value: unknown): string[] =>
  (
    String(value)
      .slice(0, 500)
      .match(/[\p{L}\p{N}]{3,}/gu) ?? []
  ).slice(0, 5);

export function payloadOf(form: Form, filledNames: string[]): Payload {
  const filled = filledAmong(fieldsOf(form), filledNames).filter(({ kind }) => kind != "boolean");
  // A choice is sent as its value, which need not be the words that it shows.
  const typed = filled.filter(({ kind }) => !/choice|list/.test(kind));
  return {
    values: typed.map((field) => firstWordsOf(valueOf(field))).filter((words) => words.length > 0),
    pairs: filled.map(({ controls: [{ name, value }] }) => `${name}=${value}`),
    action: parseUrl(form.setting("action") || location.href)?.href ?? "",
  };
}

function shareHeld(content: string, { values }: Payload): number {
  const held = values.filter((words) => words.every((word) => content.includes(word)));
  return values.length ? held.length / values.length : 0;
}

export const holdsMostOf = (content: string, payload: Payload): boolean =>
  shareHeld(content, payload) >= 0.5;

/** True for a request that is the form's even though no button was pressed just now. */
export const isOwnWrite = (request: Request, payload: Payload): boolean =>
  payload.values.length ? holdsMostOf(request.content, payload) : rankOf(request, payload) > 0;

/** `reply` is the text of the answer to the form's own request. */
export function trafficOf(requests: Request[], payload: Payload): Traffic & { reply?: string } {
  const ranks = requests.map((request) => rankOf(request, payload));
  const best = Math.max(0, ...ranks);
  const likely = best ? requests.filter((_, at) => ranks[at] == best) : [];
  const own = likely.find((each) => !each.endedAt) ?? likely.find(fails) ?? likely.at(-1);
  const otherWrites = requests.filter(({ method }) => method != "GET");
  if (!own) {
    const requestsDisagree = otherWrites.some(({ status = 0 }) => status >= 500);
    return { mayHaveLeft: otherWrites.length > 0, requestsDisagree };
  }
  const { method, status, isRedirected, endedAt, reply } = own;
  return {
    request: {
      method,
      status,
      isRedirected,
      isOpen: !endedAt,
      isNamedARead: isNamedARead(own),
      reply: verdictOfReply(reply),
    },
    mayHaveLeft: true,
    requestsDisagree: likely.some(fails) && !likely.every(fails),
    reply,
  };
}

/** Many searches post. Where one address serves all requests, a parameter names what is wanted. */
function isNamedARead({ url, content }: Request): boolean {
  const action = /\baction\W+([\w-]+)/.exec(content)?.[1] ?? "";
  const name = plain(`${parseUrl(url)?.pathname} ${action}`);
  return NAMES_A_READ.test(name) && !NAMES_A_WRITE.test(name);
}

const withoutQuery = (url: string) => url.replace(/[?#].*/, "");

/** The more likely a request is the form's, the higher. It is 0 for one that cannot be. */
function rankOf({ method, url, content, status, endedAt }: Request, payload: Payload): number {
  const held = shareHeld(content, payload);
  const isToTheSite = url.startsWith(location.origin + "/");
  const isToTheAction = withoutQuery(url) == withoutQuery(payload.action);
  const mayWrite = method ? method != "GET" : status !== undefined;
  const mayHoldInput = held > 0 || !payload.values.length;
  const isPlausible = held >= 0.5 || (mayWrite && (isToTheAction || (isToTheSite && mayHoldInput)));
  if (!isPlausible) return 0;
  const asPairs = content.replace(/[":,]+/g, "=");
  const hasPair = payload.pairs.some((pair) => asPairs.includes(pair));
  const canBeRead = !endedAt || status !== undefined;
  const weights: [boolean, number][] = [
    [isToTheSite, 12],
    [mayWrite, 4],
    [canBeRead, 2],
    [isToTheAction || hasPair, 1],
  ];
  const forInput = 8 * Math.round(held * 4);
  return weights.reduce((sum, [holds, weight]) => (holds ? sum + weight : sum), 1 + forInput);
}

// Which of a page's requests is the form's own, and not the analytics beside it.

import { withoutFragment } from "../page/address";
import type { Request } from "../page/requests";
import { fails } from "./decide";

/** What we know of the network. */
export interface Traffic {
  /** The form's own request. */
  request?: Pick<Request, "method" | "status" | "isRedirected" | "reply" | "endedAt">;
  /** Whether anything left the page that may have held the form. */
  mayHaveLeft: boolean;
  /** Several requests are equally likely to be the form's, and they ended differently. */
  isContradictory?: boolean;
}

/** What marks a request as the form's. */
export interface Payload {
  /** The words of each value that has any long enough to be recognised. */
  values: string[][];
  /** `name=value` of each field, by which short values can at least settle a tie. */
  pairs: string[];
  action: string;
}

export const wordsOf = (value: unknown): string[] =>
  (
    String(value)
      .slice(0, 500)
      .match(/[\p{L}\p{N}]{3,}/gu) ?? []
  ).slice(0, 5);

export function shareHeld(content: string, { values }: Payload): number {
  const held = values.filter((words) => words.every((word) => content.includes(word)));
  return held.length / values.length || 0;
}

export function trafficOf(requests: Request[], payload: Payload): Traffic {
  const ranks = requests.map((request) => rankOf(request, payload));
  const best = Math.max(0, ...ranks);
  const likely = best ? requests.filter((_, at) => ranks[at] == best) : [];
  const request = likely.find((each) => !each.endedAt) ?? likely.find(fails) ?? likely.at(-1);
  const strangers = requests.filter(({ method }) => method != "GET");
  return {
    request,
    mayHaveLeft: !!(request ?? strangers[0]),
    isContradictory: request
      ? likely.some(fails) && !likely.every(fails)
      : strangers.some(({ status }) => status! >= 500),
  };
}

/** 0 for a request that cannot be the form's. */
function rankOf({ method, url, content, status, endedAt }: Request, payload: Payload): number {
  const held = shareHeld(content, payload);
  const isToTheSite = url.startsWith(location.origin + "/");
  const isToTheAction = url.split("?")[0] == withoutFragment(payload.action).split("?")[0];
  const mayWrite = method ? method != "GET" : status !== undefined;
  const isPlausible =
    held >= 0.5 ||
    (mayWrite && (isToTheAction || (isToTheSite && (held > 0 || !payload.values[0]))));
  if (!isPlausible) return 0;
  const asPairs = content.replace(/[":,]+/g, "=");
  const hasPair = payload.pairs.some((pair) => asPairs.includes(pair));
  const canBeRead = !endedAt || status !== undefined;
  return (
    1 +
    8 * Math.round(held * 4) +
    12 * +isToTheSite +
    4 * +mayWrite +
    2 * +canBeRead +
    +(isToTheAction || hasPair)
  );
}

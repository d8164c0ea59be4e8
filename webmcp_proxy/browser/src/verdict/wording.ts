// Whether a text, a JSON answer or an address says yes or no.

import {
  apology,
  condition,
  failure_value,
  negation,
  success_value,
  thanks,
} from "../../../words.json";
import { anyOf, plain } from "../platform/words";
import type { Verdict } from "./recording";

const THANKS = anyOf(thanks);
const APOLOGY = anyOf(apology);
const CONDITION = anyOf(condition);
const NEGATION = anyOf(negation);
const NEGATION_REACH = 5; // Words.
const FAILURE_VALUE = anyOf(failure_value);
const SUCCESS_VALUE = anyOf(success_value);
const LONGEST_PLAIN_REPLY = 600; // A longer one is a whole page.
const NOTHING = /^(0|false|no|none|null|)$/;

/** The one verdict that all share, or else doubt. */
export function agreed(verdicts: (Verdict | false | undefined)[]): Verdict | undefined {
  const [first, another] = new Set(verdicts.filter((each): each is Verdict => !!each));
  return another ? "doubt" : first;
}

export function verdictOfWords(text: string): Verdict | undefined {
  const sentences = text.split(/(?<=[.!?])\s+|[。！]/).filter((sentence) => !isAdvice(sentence));
  return agreed(sentences.map((sentence) => verdictOfSentence(plain(sentence))));
}

/** "If you cannot find the email" is no apology. Without a second clause, "Se" and "Si" are no "if". */
const isAdvice = (sentence: string) =>
  CONDITION.test(plain(sentence)) && (sentence.includes(",") || !/^s[ei] /i.test(sentence));

function verdictOfSentence(sentence: string): Verdict | undefined {
  const apologises = APOLOGY.test(sentence);
  const thanks = THANKS.exec(sentence);
  if (!thanks) return apologises ? "no" : undefined;
  // A refusal often holds the words of a success, as in "could not be sent successfully".
  const lead = sentence.slice(0, thanks.index).split(" ").slice(-NEGATION_REACH).join(" ");
  if (NEGATION.test(thanks[0])) return "no";
  if (NEGATION.test(lead)) return apologises ? "no" : "doubt";
  if (!apologises) return "yes";
  // "Your error report has been sent" only mentions a failure.
  return /\b(but|aber|mais|pero)\b/.test(sentence) ? "no" : "doubt";
}

export function verdictOfReply(reply = ""): Verdict | undefined {
  let json: unknown;
  try {
    json = JSON.parse(reply);
  } catch {
    return undefined;
  }
  // Many frameworks wrap the form's own answer, and then the inner one counts.
  const { data, result } = Object(json);
  const verdicts = [json, data, result].map(verdictOfObject);
  return verdicts.includes("no") ? "no" : agreed(verdicts);
}

/** What a short answer says: the message of its JSON, or else its text. */
export function wordsOfReply(reply = ""): string | undefined {
  try {
    const { message, error, detail } = Object(JSON.parse(reply));
    return [message, error, error?.message, detail].find((each) => typeof each == "string");
  } catch {
    if (reply.length > LONGEST_PLAIN_REPLY) return undefined;
    const text = reply.replace(/<(title|style|script)\b.*?<\/\1>|<[^>]*>/gis, " ");
    return /\p{L}/u.test(text) ? text.replace(/\s+/g, " ").trim() : undefined;
  }
}

function verdictOfObject(json: unknown): Verdict | undefined {
  if (typeof json != "object" || !json) return undefined;
  const entries = Object.entries(json).map(([key, value]) => [plain(key), value] as const);
  const verdicts = entries.map(([key, value]): Verdict | undefined => {
    if (/^(is )?(success|ok|sent)$/.test(key)) {
      if (typeof value == "boolean") return value ? "yes" : "no";
      return /^(1|true)$/.test(value) ? "yes" : /^(0|false)$/.test(value) ? "no" : undefined;
    }
    if (/^(is )?valid$/.test(key)) return value === false ? "no" : undefined;
    if (/^((field|form|validation) )?errors?( ?(list|messages?|msg))?$/.test(key)) {
      return hasContent(value) ? "no" : undefined;
    }
    const said = /^(status( code)?|result|type)$/.test(key)
      ? verdictOfStatus(key, value)
      : undefined;
    // A record that was just created may itself be of the type "spam", or have the status "failed".
    return said == "no" && "id" in json && typeof value == "string" ? undefined : said;
  });
  // An object that says both is no sign.
  return verdicts.includes("yes") && verdicts.includes("no") ? undefined : agreed(verdicts);
}

const hasContent = (value: unknown): boolean =>
  typeof value == "object" && value
    ? Object.values(value).some(hasContent)
    : !NOTHING.test(String(value ?? ""));

function verdictOfStatus(key: string, value: unknown): Verdict | undefined {
  if (typeof value == "string") {
    const words = plain(value);
    if (FAILURE_VALUE.test(words)) return "no";
    // SvelteKit's `type: "success"` only says that the action returned.
    return key != "type" && SUCCESS_VALUE.test(words) ? "yes" : undefined;
  }
  if (typeof value != "number" || !key.startsWith("status") || value < 400 || value > 599) {
    return undefined;
  }
  return value < 500 ? "no" : "doubt";
}

export function verdictOfAddress(address: string): Verdict | undefined {
  const { pathname, searchParams } = new URL(address);
  const byName = (name: string) =>
    FAILURE_VALUE.test(plain(name)) ? "no" : SUCCESS_VALUE.test(plain(name)) && "yes";
  const parameters = [...searchParams].map(([name, value]) => {
    if (/status|result/i.test(name)) return byName(value);
    if (!NOTHING.test(value)) return byName(name);
    return value != "" && byName(name) == "yes" && "no";
  });
  const lastSegment = pathname.replace(/(\/|\.\w+)$/, "").replace(/.*\//, "");
  return agreed([...parameters, /^thank/i.test(lastSegment) && "yes"]);
}

// From a recording and its outcome to an answer: our own sentence, and the site's words.

import { fieldsOf, offered } from "../form/fields";
import type { Form } from "../form/form";
import { briefSchema } from "../form/schema";
import { MESSAGES, NOTHING_SENT } from "../messages";
import { cut } from "../page/text";
import { unique } from "../platform/collections";
import { settings } from "../settings";
import { mayBeStored } from "../verdict/decide";
import { wasRead } from "../verdict/delivery";
import type { Outcome, Recording, Remark } from "../verdict/recording";
import { complaintsIn, siteWords } from "../verdict/site_words";
import { verdictOfReply } from "../verdict/wording";
import { type Answer, answerOf, type Details, failureOf, listed } from "./answer";
import { noteEchoes } from "./echoes";
import type { LastCall, Press } from "./last_call";
import { rememberQuoted } from "./page_words";
import { addressHash, changedBetween } from "./snapshot";
import { waitingAnswer } from "./waiting";

const MOST_WORDS = 500;
const MOST_PER_FIELD = 150;

export function answerFor(
  it: Recording,
  outcome: Outcome,
  { call, press, form }: { call: LastCall; press: Press; form?: Form },
): Answer {
  // A read that found no list gives the page's words, new or not.
  const lines = wasRead(it) ? it.lines : siteWords(it);
  rememberQuoted(it.hits || outcome == "continue" ? [] : lines.map(({ text }) => text));
  const details = detailsOf(it, outcome, lines);
  const echoes = it.lines.filter(({ showsInput }) => showsInput).map(({ text }) => text);
  if (outcome == "waiting") {
    return form ? noteEchoes(waitingAnswer(form, [], details), echoes) : call.answer;
  }
  const answer = answerOf(call.tool, outcome, {
    ...details,
    changed: mayBeStored(outcome)
      ? changedBetween(call.filling!.form, press.before.form)
      : undefined,
    parameters: outcome == "continue" && form ? briefSchema(offered(fieldsOf(form))) : undefined,
    url: addressHash() == press.before.address ? undefined : location.href,
  });
  return noteEchoes(answer, echoes);
}

/** What we keep of an answer that the page gave to `respondWith`. */
export function answerOfPage(tool: string, given: unknown): Answer {
  const { outcome, isError } = Object(given);
  const message = typeof given == "string" ? given : JSON.stringify(given);
  const isRefusal = outcome == "error" || isError || verdictOfReply(message) == "no";
  return answerOf(tool, isRefusal ? "error" : "sent", { message, untrusted: true });
}

function detailsOf(it: Recording, outcome: Outcome, lines: Remark[]): Details {
  const texts = [it.objection, ...lines.map(({ text }) => text)];
  const unshown = outcome == "error" ? it.wordsOfReply : undefined;
  const words = cut(unique(texts.filter(Boolean)).join(" ") || (unshown ?? ""), MOST_WORDS);
  const fields = ["error", "waiting"].includes(outcome) ? complaintsFor(it) : undefined;
  if (it.result?.outcome == outcome) {
    const { reading } = it.result;
    const needsWords = words && !reading.message && !reading.items;
    return { ...reading, ...(needsWords && { message: words, untrusted: true }), fields };
  }
  if (outcome == "success") return { ...it.hits };
  const message = sentencesFor(it, outcome, words, fields).filter(Boolean).join(" ");
  return { message, fields, untrusted: !!words && outcome != "continue" };
}

function complaintsFor(it: Recording): Map<string, string> {
  return new Map(
    [...complaintsIn(it)].map(([name, text]) => [
      name,
      cut(text, MOST_PER_FIELD) || MESSAGES.refusedField,
    ]),
  );
}

function sentencesFor(
  it: Recording,
  outcome: Outcome,
  words: string,
  fields?: Map<string, string>,
): (string | false | undefined)[] {
  const failure = failureOf(it.request?.status);
  const quoted = words && `The page shows: ${cut(words)}`;
  switch (outcome) {
    case "sent":
      return [words || (wasRead(it) ? MESSAGES.searched : MESSAGES.sent)];
    case "error":
      if (wasRead(it)) return [settings.mayRetry, failure, quoted];
      return [
        !it.mayHaveLeft && NOTHING_SENT,
        words || (fields && listed(fields)) || failure || MESSAGES.refused,
      ];
    case "unknown":
      return [settings.unknown, failure, quoted];
    case "continue":
      return [MESSAGES.continue];
    default:
      return [quoted];
  }
}

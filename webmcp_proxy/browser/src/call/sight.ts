// Gathering what the page shows of a sent form, in place or after a navigation. It decides nothing.

import { forwardOf, isDisabled, strays, SUBMITS } from "../form/buttons";
import { type Field, fieldsOf } from "../form/fields";
import { findForm } from "../form/find";
import { CONTROLS, type Control, type Form } from "../form/form";
import { isRead } from "../form/search";
import { isEmpty, valueOf } from "../form/values";
import { inSight } from "../page/results";
import { cut, joined, textOf } from "../page/text";
import { isInSight, isShown } from "../page/visibility";
import { all, closest, isConnected, matches, unique } from "../platform/dom";
import type { Reading } from "./answer";
import { lastSaid } from "./history";
import { type Match, matchingResult, MOST_SEARCHED } from "./matching";
import { readNews, type Remark, shownText } from "./news";
import { findRefusal, markedFields } from "./refusal";
import type { Traffic } from "./traffic";

const BAD_NEWS = /^(err(ors?)?|fail(ed|ure)?|invalid|refused|rejected|denied)$/i;
const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
const MOST_WORDS = 600;

/** The page as it was when the form was sent. It is plain data, so it can cross a navigation. */
export interface Before {
  url: string;
  text: number[];
  formIdentity: string;
  /** The names of all the controls that the page showed. */
  controls: string[];
  filled: string[];
  marked: string[];
  hadPassword: boolean;
  /** Something other than its button submitted it, perhaps only to look something up. */
  isInDoubt?: boolean;
  /** What a read looks for. A write has none. */
  searchWords?: string[];
}

/** What only a call that stays in its page knows. */
export interface InPlace {
  /** The form and its ancestors, of which the first that is left stands for its place. */
  places: HTMLElement[];
  /** Whether a result's element has appeared or changed since the form was sent. */
  isFresh(element: Element): boolean;
}

export interface Sight {
  /** The site's words. */
  words: string;
  /** The hashes of their lines. */
  lines: number[];
  result?: Match;
  /** Looked for afterwards, as that may take several tasks. */
  hits?: Reading;
  refusal?: { fields: Map<string, string>; isFresh: boolean };
  hasNews: boolean;
  soundsGood: boolean;
  /** The form stands ready with our values, as if it had never been sent. */
  isFormUnmoved: boolean;
  isNextStep: boolean;
  asksForLogin: boolean;
  isBusy: boolean;
  isFormComing: boolean;
}

const showsPassword = () => all("input[type=password]").some(isShown);

export function pageBefore(form: Form, filled: string[], searchWords?: string[]): Before {
  return {
    url: location.href,
    text: shownText(form.root),
    formIdentity: form.identity,
    controls: all<Control>(CONTROLS)
      .filter(isShown)
      .map((control) => control.name || control.id),
    filled,
    marked: markedFields(fieldsOf(form)).map(({ name }) => name),
    hadPassword: showsPassword(),
    searchWords,
  };
}

export function look(rule: Rule, before: Before, traffic: Traffic, inPlace?: InPlace): Sight {
  const { form, fields } = sameForm(rule, before);
  const { request, mayHaveLeft } = traffic;
  const wentThrough = !!request?.status && request.status < 400;
  const saidBefore = lastSaid(rule.name);
  const place = form?.root ?? inPlace?.places.slice(0, 2).find(isConnected);
  const news = readNews(before, place, saidBefore);

  const typed = fields.filter(
    ({ name, kind }) => before.filled.includes(name) && /text|editor/.test(kind),
  );
  const wasEmptied = !!typed[0] && typed.every((field) => isEmpty(valueOf(field)));
  const { refusal, noise } = findRefusal(news, {
    form,
    fields,
    markedBefore: before.marked,
    saidBefore,
    reply: request?.reply,
    wasReset: !!inPlace && wentThrough && wasEmptied,
    mayHaveLeft,
    addressSaysError:
      saysError(location.href) &&
      (!saysError(before.url) || (location.href == before.url && !news.fresh[0])),
  });
  const fresh = news.fresh.filter((each) => !noise.includes(each));
  // A framework leaves a message alone if the new one is the same.
  const repeated =
    wentThrough && !fresh[0] ? news.standing.filter(({ hash }) => saidBefore.includes(hash)) : [];
  const remarks = refusal?.remarks[0] ? refusal.remarks : inOrderOfNote([...fresh, ...repeated]);

  const isRepeated = (element: Element) =>
    repeated.some(({ text }) => textOf(element).includes(text));
  const result = matchingResult(rule, {
    page: document,
    method: request?.method || (before.searchWords ? "GET" : "POST"),
    status: request?.status,
    hasMoved: !inPlace || location.href != before.url,
    newText: () => joined([...news.everything, ...repeated]).slice(0, MOST_SEARCHED),
    select: (selector, { items }) =>
      inSight(selector).filter(
        (each) => !inPlace || inPlace.isFresh(each) || isRepeated(each) || (items && wentThrough),
      ),
  });
  const button = form && forwardOf(form).button;
  const soundsGood = fresh.some(({ tone }) => tone == "success");
  // Such as "Are you sure?", after which the form may yet go.
  const asksFirst =
    !mayHaveLeft &&
    fresh.some(
      ({ element }) => all("button", closest(element, DIALOG) ?? element).filter(isShown)[1],
    );
  return {
    words: cut(unique(remarks.map(({ text }) => text)).join(" "), MOST_WORDS),
    lines: remarks.map(({ hash }) => hash),
    result,
    refusal,
    hasNews: !!fresh[0],
    soundsGood,
    isFormUnmoved: !!form && isShown(form.root) && !wasEmptied && !(button && isDisabled(button)),
    isNextStep:
      !!form &&
      !isRead(form) &&
      isNextStep(fields, before, soundsGood ? undefined : button),
    isFormComing:
      !!form &&
      ![form.root, ...fresh.map(({ element }) => element)].some((each) => isInSight(each)) &&
      !before.searchWords,
    asksForLogin: !before.hadPassword && showsPassword(),
    isBusy:
      asksFirst ||
      (!!place && !!closest(place, "[aria-busy=true]")) ||
      fresh.some(
        ({ text, element }) => /^.{0,40}(…|\.\.\.)$/.test(text) && !closest(element, "label,a"),
      ),
  };
}

/** A broad selector may match quite another form on the next page. */
function sameForm(rule: Rule, before: Before): { form?: Form; fields: Field[] } {
  const form = findForm(rule);
  const fields = form ? fieldsOf(form) : [];
  const isSame =
    form?.identity == before.formIdentity ||
    fields.some(({ name }) => before.filled.includes(name));
  return isSame ? { form, fields } : { fields: [] };
}

function saysError(url: string): boolean {
  return [...new URL(url).searchParams].some(
    ([name, value]) =>
      (BAD_NEWS.test(name) && !/^(0|false|no|none|)$/.test(value)) ||
      (/status|result/i.test(name) && BAD_NEWS.test(value)),
  );
}

/** Notices come first, and among them those by the form. */
const inOrderOfNote = (remarks: Remark[]): Remark[] => {
  const weight = ({ isNotice, isNear, element }: Remark) =>
    4 * +!!closest(element, ":target") + 2 * +isNotice + +isNear;
  return remarks.sort((a, b) => weight(b) - weight(a));
};

function isNextStep(fields: Field[], before: Before, button?: HTMLElement): boolean {
  const seen = fields.filter(({ isSeen }) => isSeen);
  if (before.searchWords || seen.some(({ name }) => before.filled.includes(name))) return false;
  const isNew = ({ controls: [control] }: Field) =>
    !before.controls.includes(control.name || control.id);
  // A last step may only ask to confirm.
  const onlyConfirms =
    !seen[0] && !!before.filled[0] && !!button && matches(button, SUBMITS) && !strays(button);
  return seen.some(isNew) || (onlyConfirms && isShown(button));
}

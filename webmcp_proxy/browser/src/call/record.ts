// Writing down what a page shows after a press, in place or after a navigation. It decides nothing.

import { formsThatConfirm } from "../form/buttons";
import type { Field } from "../form/model";
import type { Control } from "../form/form";
import { markOf } from "../page/notices";
import { inSight } from "../page/results";
import { joined, textOf } from "../page/text";
import { isShown } from "../page/visibility";
import { all, ancestry, closest, contains, isConnected, referencedBy } from "../platform/dom";
import { fails } from "../verdict/delivery";
import type { MatchedResult, Recording, Remark, Traffic } from "../verdict/recording";
import { verdictOfAddress, wordsOfReply } from "../verdict/wording";
import type { Filling, Press } from "./last_call";
import { matchingResult, MOST_SEARCHED } from "./matching";
import { type FoundLine, lastQuoted, type PageWords, readPage } from "./page_words";
import { showsAny } from "./phrases";
import { addressHash, findAgain, type FormNow, markedInvalid, pathHash } from "./snapshot";
import { showsPassword, stateOf } from "./snapshot";

const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
// Some logins ask for the name first, and so show no password field yet.
const LOGIN_PAGE = /\/(log|sign)[-_]?in(\.\w+|\/)?$/i;
const FEW_LINES = 4;
const STILL_WORKING = /^.{0,40}(…|\.\.\.)$/;

/** What is known only while the page stays. */
export interface InPlace {
  /** The form and its parent. The first that is still there stands for the form's place. */
  places: HTMLElement[];
  /** True if a result's element has appeared or changed since the press. */
  isFresh(element: Element): boolean;
  /** The controls that the browser itself found invalid. */
  invalid: Control[];
  objection?: string;
  /** The text of an alert, which may be thanks as well as an objection. */
  alerted?: string;
}

export interface Observed {
  rule: Rule;
  filling: Filling;
  press: Press;
  traffic: Traffic;
  /** The text of the answer to the form's own request. */
  reply?: string;
  inPlace?: InPlace;
}

export function record(observed: Observed): Recording {
  const { rule, filling, press, traffic, inPlace } = observed;
  const { before, pressedBy, button } = press;
  const found = findAgain(rule, before.form);
  const fields = found?.fields ?? [];
  const place = found?.form.root ?? inPlace?.places.find(isConnected);
  const words = readPage(before.lines, place, !!filling.searchWords);
  const fresh = words.lines.filter(({ isOld }) => !isOld);
  const invalidFields = invalidAmong(fields, observed);
  const earlierSteps = Object.keys({ ...filling.write.steps, ...filling.form.values });
  const alerts = inPlace?.alerted ? [{ text: inPlace.alerted, isNotice: true, isNear: true }] : [];
  const remarks = remarksOn(words.lines, found, invalidFields, observed);
  const address = verdictOfAddress(location.href);
  const isAtOtherPath = pathHash() != before.path;
  // A second refusal may lead to the same address as the first.
  const isAddressNew =
    address != before.addressSaid ||
    (!inPlace && address == "no" && !!traffic.request?.isRedirected);
  return {
    ...traffic,
    looksLikeRead: !!filling.searchWords,
    isDeclaredRead: rule.readOnly,
    pressedBy,
    button,
    buttonSays: before.buttonSays,
    objection: inPlace?.objection,
    wasAlerted: alerts.length > 0,
    wordsOfReply: fails(traffic.request) ? wordsOfReply(observed.reply) : undefined,
    form: stateOf(found, before, earlierSteps),
    invalidFields,
    personsFields: fields.filter(({ owner }) => owner == "person").map(({ name }) => name),
    lines: [...alerts, ...remarks],
    isNewDocument: !inPlace,
    isAtOtherPath,
    isAtOtherAddress: addressHash() != before.address,
    address: isAddressNew ? address : undefined,
    asksForPassword:
      (!before.hadPassword && showsPassword()) ||
      (isAtOtherPath && !found && LOGIN_PAGE.test(location.pathname)),
    asksFirst: traffic.request
      ? remarks.some(({ showsInput }) => showsInput) && !found && formsThatConfirm().length > 0
      : fresh.some(({ element }) => isInQuestion(element)),
    isBusy:
      (!!place && !!closest(place, "[aria-busy=true]")) ||
      (!inPlace && sendsItselfOnward(found)) ||
      fresh.some((line) => saysStillWorking(line, fresh.length)),
    hasResults: rule.results.length > 0,
    result: resultOn(words, observed),
  };
}

function invalidAmong(fields: Field[], observed: Observed): Recording["invalidFields"] {
  const { press, traffic, inPlace } = observed;
  const stopped = traffic.request ? [] : (inPlace?.invalid ?? []);
  const marked = markedInvalid(fields);
  return fields.flatMap((field) => {
    const { name, controls } = field;
    const message = controls.find((each) => stopped.includes(each))?.validationMessage;
    const isNew = !!message || !press.before.invalidFields.includes(name);
    return message || marked.includes(field) ? { name, isNew, message } : [];
  });
}

function remarksOn(
  lines: FoundLine[],
  found: FormNow | undefined,
  invalidFields: Recording["invalidFields"],
  { filling, press, traffic, reply }: Observed,
): Remark[] {
  const quoted = lastQuoted();
  return lines.flatMap(({ text, hash, element, isNotice, isNear, isOld }) => {
    const owner = found && fieldFor(element, found);
    // A field that is in error may have its own label marked too.
    if (isOld && owner?.label.startsWith(text.replace(/[\s*:]+$/, ""))) return [];
    const field = owner?.name;
    // Forms also keep hints that are marked as errors, such as "* required".
    const isOldComplaint =
      field &&
      !text.startsWith("*") &&
      (!traffic.mayHaveLeft || invalidFields.some(({ name }) => name == field));
    if (isOld && !filling.searchWords && !quoted.includes(hash) && !isOldComplaint) return [];
    const isInReply = [text, JSON.stringify(text).slice(1, -1)].some((it) => reply?.includes(it));
    const showsInput = !isOld && showsAny(text, press.before.form.phrases);
    return { text, mark: markOf(element), isNotice, isNear, isOld, showsInput, isInReply, field };
  });
}

/** The field that names the element as its description, or else the only one in its wrapper. */
function fieldFor(element: Element, { form, fields }: FormNow): Field | undefined {
  const seen = fields.filter(({ isSeen }) => isSeen);
  const label = closest(element, "label") as HTMLLabelElement | null;
  const isDescribed = (part?: HTMLElement) =>
    part &&
    (label?.control == part ||
      ["aria-describedby", "aria-errormessage"]
        .flatMap((name) => referencedBy(part, name))
        .some((description) => contains(description, element)));
  const named = seen.find(({ controls, widget }) => [...controls, widget].some(isDescribed));
  if (named) return named;
  for (const wrapper of ancestry(element, 5)) {
    if (contains(wrapper, form.root)) return undefined;
    const inside = seen.filter(({ controls }) => contains(wrapper, controls[0]));
    if (inside.length) return inside.length == 1 ? inside[0] : undefined;
    // It is about a text box that we do not see, and so not about the next field.
    if (all("textarea", wrapper).length) return undefined;
  }
}

/** True if the element is in a dialog with several buttons, such as "Are you sure?". */
const isInQuestion = (element: Element) =>
  !closest(element, "form:not(dialog *)") &&
  all("button", closest(element, DIALOG) ?? element).filter(isShown).length > 1;

/** On a page with much to say, an ellipsis only ends a shortened text. */
const saysStillWorking = ({ text, element, isNotice }: FoundLine, lineCount: number) =>
  STILL_WORKING.test(text) && !closest(element, "a") && (isNotice || lineCount <= FEW_LINES);

const sendsItselfOnward = (found?: FormNow) =>
  !!found?.isCarrier || all("meta[http-equiv=refresh i][content*=url i]").length > 0;

function resultOn(words: PageWords, observed: Observed): MatchedResult | undefined {
  const { rule, filling, press, traffic, inPlace } = observed;
  const { request } = traffic;
  const wentThrough = !!request?.status && request.status < 400;
  // A framework leaves a message alone if the new one is the same.
  const quoted = lastQuoted();
  const saysNothingNew = wentThrough && words.lines.every(({ isOld }) => isOld);
  const saidAgain = saysNothingNew ? words.lines.filter(({ hash }) => quoted.includes(hash)) : [];
  const isSaidAgain = (element: Element) =>
    saidAgain.some(({ text }) => textOf(element).includes(text));
  return matchingResult(rule, {
    page: document,
    method: request?.method || (filling.searchWords ? "GET" : "POST"),
    status: request?.status,
    hasMoved: !inPlace || addressHash() != press.before.address,
    newText: () => joined([...words.everything, ...saidAgain]).slice(0, MOST_SEARCHED),
    select: (selector, { items }) =>
      inSight(selector).filter(
        (each) => !inPlace || inPlace.isFresh(each) || isSaidAgain(each) || (items && wentThrough),
      ),
  });
}

// The one place where a recording becomes an outcome.

import { deliveryOf, fails, wasRead } from "./delivery";
import type { Outcome, Recording } from "./recording";
import { rankSigns } from "./signs";
import { complaintsIn, siteWords, toneOf } from "./site_words";

export function decide(it: Recording): Outcome {
  if (isDetour(it)) return "waiting";
  return wasRead(it) ? decideRead(it) : decideWrite(it);
}

export const isAccepted = (outcome: Outcome): boolean =>
  ["sent", "success", "pending"].includes(outcome);

export const mayBeStored = (outcome: Outcome): boolean =>
  isAccepted(outcome) || outcome == "unknown";

const isThanked = (it: Recording) => siteWords(it).some((line) => toneOf(line) == "yes");

/** Back, Preview or an autosave leaves the call as it stood. */
export function isDetour(it: Recording): boolean {
  // We may have mistaken the button, so thanks or a failing server leave doubt.
  const mayHaveSent = (it.mayHaveLeft && isThanked(it)) || (it.request?.status ?? 0) >= 500;
  if (it.button == "other") return !mayHaveSent;
  return it.button == "none" && it.form == "filled" && !isThanked(it);
}

function decideWrite(it: Recording): Outcome {
  const delivery = deliveryOf(it);
  if (delivery == "failed" || it.button == "other") return "unknown";
  if (it.result) return it.result.outcome;

  const { verdict, isFirm } = rankSigns(it);
  if (it.form == "asks the person" || it.form == "to confirm") {
    return isThanked(it) ? "unknown" : "waiting";
  }
  if (isFirm) return refusalOf(it);
  if (it.form == "next step") return decideStep(it);
  if (verdict == "no") return refusalOf(it);
  if (it.form == "filled step" && !verdict) return "waiting";
  if (delivery == "arrived") {
    // A button such as "Check availability" has its own good news.
    const mayBeAboutOtherThing = it.button != "sends" && it.form == "filled";
    return verdict == "yes" && !mayBeAboutOtherThing ? "sent" : "unknown";
  }
  return it.request || verdict || it.form != "filled" ? "unknown" : decideUnsent(it);
}

/** Other fields may also be a blank first step, or the form that edits what was just created. */
function decideStep(it: Recording): Outcome {
  const showsWhatWasSent =
    it.request?.isRedirected && it.isAtOtherPath && it.lines.some(({ showsInput }) => showsInput);
  const looksDone = !!it.request && (showsWhatWasSent || thanksInWords(it));
  if (!looksDone || it.buttonSays == "next") return "continue";
  const isDenied = siteWords(it).some((line) => (toneOf(line) ?? "yes") != "yes");
  const isDone = it.buttonSays == "final" && deliveryOf(it) == "arrived" && !isDenied;
  return isDone ? "sent" : "unknown";
}

const thanksInWords = (it: Recording) =>
  siteWords(it).some((line) => toneOf({ ...line, mark: undefined }) == "yes");

/** Calling again cannot mend what only the person may fill. */
function refusalOf(it: Recording): Outcome {
  const fields = [...complaintsIn(it).keys()];
  const isThePersons = fields.length > 0 && fields.every((each) => it.personsFields.includes(each));
  return isThePersons && it.form == "filled" ? "waiting" : "error";
}

/** We saw no request of the form's, and it still stands filled, with no sign either way. */
function decideUnsent(it: Recording): Outcome {
  if (it.mayHaveLeft) return "unknown";
  if ((it.pressedBy == "person" && !it.wasAlerted) || it.asksFirst) return "waiting";
  // Words beside a form that has not left are an objection, in any language.
  const objects = it.objection !== undefined || (it.lines.length > 0 && !it.isBusy);
  return objects ? "error" : "unknown";
}

function decideRead(it: Recording): Outcome {
  const hasFailed = it.request?.isOpen || it.isSearchBroken || fails(it.request);
  if (it.result && (!hasFailed || it.result.namesStatus)) return it.result.outcome;
  if (hasFailed) return "error";
  if (it.hits) return "success";
  const wasStopped = it.objection !== undefined || it.invalidFields.some(({ isNew }) => isNew);
  if (wasStopped && !it.mayHaveLeft) return "error";
  return it.mayHaveLeft || it.isAtOtherAddress || it.lines.length ? "sent" : "error";
}

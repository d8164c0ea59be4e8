// The signs that a site took or refused a form, in the order of their rank.

import type { Recording, Remark, Verdict } from "./recording";
import { complainsOfEmptiness, siteWords, toneOf } from "./site_words";
import { agreed } from "./wording";

type Detector = (it: Recording, words: Remark[]) => Verdict | false | undefined;

const hasLeftItsInput = ({ form }: Recording) => /^(emptied|gone|hidden)$/.test(form);

const clientErrorStatus: Detector = ({ request }) => (request?.status ?? 0) >= 400 && "no";

const refusalInReply: Detector = ({ request }) => request?.reply != "yes" && request?.reply;

const refusalInAddress: Detector = ({ address, form }) =>
  address == "no" && (form == "gone" ? "doubt" : "no");

const newMarksOnFields: Detector = (it, words) => {
  const isMarked =
    it.invalidFields.some(({ isNew }) => isNew) ||
    it.lines.some((line) => line.field && line.mark == "error" && !line.isOld);
  if (!isMarked || complainsOfEmptiness(it)) return undefined;
  return words.some((line) => !line.isOld && toneOf(line) == "yes") ? "doubt" : "no";
};

const yesInReply: Detector = ({ request }, words) =>
  request?.reply == "yes" && yesUnlessDenied(words.filter(({ isOld }) => !isOld));

/** Beside a blank form, only words that bear on it count: a side bar may differ on each load. */
const wordsWithoutInput: Detector = (it, words) => {
  const bearsOnIt = (line: Remark) =>
    it.form != "emptied" || line.isNotice || line.isNear || line.showsInput || toneOf(line);
  if (!hasLeftItsInput(it) || !words.some(bearsOnIt)) return undefined;
  // Some frameworks empty a form after a refusal too, so red words that we cannot read leave doubt.
  const isUnclear = it.isBusy || words.some(({ mark }) => mark == "red");
  return isUnclear && !toneOfAll(words) ? "doubt" : yesUnlessDenied(words);
};

const redirectShowsInput: Detector = (it, words) => {
  const isElsewhere = it.isAtOtherPath || hasLeftItsInput(it);
  const showsIt =
    it.request?.isRedirected && isElsewhere && it.lines.some((each) => each.showsInput);
  return !!showsIt && yesUnlessDenied(words);
};

const asksToConfirm: Detector = ({ asksFirst, request }) => !!request && asksFirst && "doubt";

const markedOrWorded: Detector = (_, words) => toneOfAll(words);

const oldMarksOnFields: Detector = (it, words) =>
  it.form == "filled" && it.invalidFields.length > 0 && !words.some(toneOf) && "no";

const yesInAddress: Detector = ({ address }) => address == "yes" && "yes";

/** The highest rank comes first. A configured result outranks them all. */
const RANKS: Detector[][] = [
  [clientErrorStatus, refusalInReply, refusalInAddress, newMarksOnFields],
  [yesInReply, wordsWithoutInput, redirectShowsInput, asksToConfirm],
  [markedOrWorded, oldMarksOnFields, yesInAddress],
];

/** A plain success outweighs a mere warning beside it, such as one about an attachment. */
function toneOfAll(words: Remark[]): Verdict | undefined {
  const hasSuccess = words.some((line) => line.mark == "success" && toneOf(line) == "yes");
  return agreed(words.filter(({ mark }) => !hasSuccess || mark != "warning").map(toneOf));
}

const yesUnlessDenied = (words: Remark[]) => agreed(["yes", toneOfAll(words)]);

export interface Ruling {
  verdict?: Verdict;
  /** True if the verdict is a refusal of the highest rank. */
  isFirm: boolean;
}

/** The highest rank that has a sign decides. If its signs disagree, that is doubt. */
export function rankSigns(it: Recording): Ruling {
  const words = siteWords(it);
  const verdicts = RANKS.map((rank) => agreed(rank.map((sign) => sign(it, words))));
  return { verdict: verdicts.find(Boolean), isFirm: verdicts[0] == "no" };
}

// From evidence to an outcome. Nothing here touches the page, so a table can test it.

export type Outcome = "loading" | "unknown" | "success" | "pending" | "error" | "continue" | "sent";

export interface Evidence {
  isRead: boolean;

  /** The form's own request. Status 0 means that no answer came; none, that we cannot read it. */
  request?: { status?: number; isRedirected?: boolean };
  isTimedOut?: boolean;
  isContradictory?: boolean;
  /** Something left the page that may have held the form. */
  mayHaveLeft?: boolean;
  /** The page raised an alert, asked in vain, or found a field invalid. */
  objection?: string;

  /** A configured result that matched. */
  result?: { outcome: "success" | "pending" | "error"; namesStatus?: boolean };
  hasResults?: boolean;
  hits?: object;
  /** Nothing was found, and there is a sign other than a status that the search did not run. */
  isSearchBroken?: boolean;
  /** The result is an empty list, as a page shows before its hits come. */
  mayYetBeFilled?: boolean;
  /** Error marks that are tied to the form. */
  refusal?: { isFresh: boolean };
  hasNews?: boolean;
  soundsGood?: boolean;
  isFormUnmoved?: boolean;
  isNextStep?: boolean;
  asksForLogin?: boolean;
  isBusy?: boolean;
  /** The form is back, but a script has yet to show it. */
  isFormComing?: boolean;
}

export function decide(evidence: Evidence): Outcome {
  return evidence.isRead ? decideRead(evidence) : decideWrite(evidence);
}

export const fails = ({ status = -1 }: { status?: number } = {}): boolean =>
  !status || status >= 400;

function decideWrite(it: Evidence): Outcome {
  const { status = -1, isRedirected } = it.request ?? {};
  const hasFailed = status >= (isRedirected ? 400 : 500);
  if (hasFailed && !it.result?.namesStatus) return "unknown";
  if (it.isTimedOut || status === 0 || it.isContradictory || it.asksForLogin) return "unknown";
  if (it.result) return it.result.outcome;
  if (status >= 400 || it.refusal) return "error";
  if (it.isNextStep) return "continue";
  if (!it.mayHaveLeft && objects(it)) return "error";
  return status > 0 ? "sent" : "unknown";
}

/** Words beside a form that still stands as we filled it are an objection, in any language. */
const objects = (it: Evidence) =>
  it.objection !== undefined || (it.hasNews && it.isFormUnmoved && !it.soundsGood && !it.isBusy);

function decideRead(it: Evidence): Outcome {
  const hasFailed = it.isTimedOut || it.isSearchBroken || fails(it.request);
  if (it.result && (!hasFailed || it.result.namesStatus)) return it.result.outcome;
  if (hasFailed) return "error";
  if (it.hits) return "success";
  if (it.objection !== undefined && !it.mayHaveLeft) return "error";
  return it.request || it.mayHaveLeft || it.hasNews ? "sent" : "error";
}

/** How many milliseconds to give a quiet page, in case it has more to say. */
export function patienceFor(it: Evidence): number {
  if (fails(it.request)) return it.hasNews || it.refusal ? 0 : 300;
  if (it.mayYetBeFilled) return 1000;
  if (it.hits) return it.request || it.hasNews ? 0 : 1000;
  if (it.isFormComing && !it.result) return 1000;
  if (it.result || it.refusal?.isFresh || it.isNextStep) return 0;
  if (it.isBusy) return 5000;
  if (it.isRead) return it.request ? 1000 : 2500;
  if (it.request) return it.hasNews && !it.hasResults ? 0 : it.hasNews || it.refusal ? 600 : 1000;
  if (it.objection !== undefined) return 0;
  // A captcha may be at work out of our sight, and send the form when it is done.
  return it.refusal ? 1500 : it.hasNews ? 2500 : 4000;
}

/** The less a page has told us, the more of its pending work could still change the outcome. */
export function workToAwait(it: Evidence): "nothing" | "short timers" | "all work" {
  const hasVerdict = it.result || it.hits || it.refusal?.isFresh;
  if (it.request && (hasVerdict || it.soundsGood)) return "nothing";
  const hasSpoken =
    hasVerdict || it.isNextStep || it.objection !== undefined || (it.request && it.hasNews);
  return hasSpoken ? "short timers" : "all work";
}

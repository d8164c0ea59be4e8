// What was seen of one press of a form's button, as plain data. Everything in this folder works on
// a recording alone, so a saved one can be judged again without a browser.

export type Outcome =
  | "waiting"
  | "loading"
  | "repeated"
  | "success"
  | "pending"
  | "error"
  | "continue"
  | "sent"
  | "unknown";

export type Verdict = "yes" | "no" | "doubt";

/**
 * What the pressed button does. "unsure" may send the form or not, "other" is a button such as Back
 * or Preview, and "none" means that the page made a request with no press that we saw.
 */
export type ButtonRole = "sends" | "unsure" | "other" | "none";

export type FormState =
  | "filled"
  | "emptied"
  | "gone"
  | "hidden" // It is in the page, and a script may yet show it.
  | "next step"
  | "filled step" // It shows other fields, which the call has already filled.
  | "asks the person" // It has gained a field such as a captcha.
  | "to confirm"; // Another form carries the input in hidden fields, and has a button.

/** How a text is set apart: by the names of its classes, or else by its colour. */
export type Mark = "error" | "warning" | "success" | "red";

/** A line of text that the page shows. */
export interface Remark {
  text: string;
  mark?: Mark;
  /** True if it stands in a live region, or in a box that is named like a message. */
  isNotice?: boolean;
  isNear?: boolean;
  /** True if it stood there before the press. */
  isOld?: boolean;
  showsInput?: boolean;
  isInReply?: boolean;
  /** The field that it belongs to. */
  field?: string;
}

export interface OwnRequest {
  /** Empty if we cannot tell. */
  method: string;
  /** 0 if no answer came. Absent if the answer cannot be read. */
  status?: number;
  isRedirected?: boolean;
  isOpen?: boolean;
  /** True if its address names a search or a list, though it may be a POST. */
  isNamedARead?: boolean;
  /** What the JSON of its answer says. */
  reply?: Verdict;
}

export interface Traffic {
  /** The form's own request. */
  request?: OwnRequest;
  /** True if anything left the page that may have held the form. */
  mayHaveLeft: boolean;
  /** True if several requests are equally likely to be the form's, and they ended differently. */
  requestsDisagree?: boolean;
}

/** What a result or a list of hits gives the agent. */
export interface Reading {
  message?: string;
  items?: unknown[];
  on_this_page?: number;
  total?: number | string;
  next?: string;
  untrusted?: boolean;
}

export interface MatchedResult {
  outcome: "success" | "pending" | "error";
  namesStatus: boolean;
  reading: Reading;
}

export interface Recording extends Traffic {
  looksLikeRead: boolean;
  /** True if the rule has `read_only`. */
  isDeclaredRead?: boolean;
  pressedBy: "agent" | "person";
  button: ButtonRole;
  buttonSays?: "next" | "final";
  /** What an alert said, or why the button could not be pressed. */
  objection?: string;
  wasAlerted?: boolean;
  /** The reason that a failed request's answer gives, which the page may not show. */
  wordsOfReply?: string;

  form: FormState;
  /** The fields that the page or the browser marks as invalid. */
  invalidFields: { name: string; isNew: boolean; message?: string }[];
  personsFields: string[];

  lines: Remark[];
  isNewDocument?: boolean;
  isAtOtherPath?: boolean;
  isAtOtherAddress?: boolean;
  /** What the parts of the address that are new say. */
  address?: Verdict;
  asksForPassword?: boolean;
  /** True if the page asks "Are you sure?", or shows the input above a button to confirm it. */
  asksFirst?: boolean;
  isBusy?: boolean;

  hasResults?: boolean;
  result?: MatchedResult;
  hits?: Reading;
  /** True if something other than a status shows that the search did not run. */
  isSearchBroken?: boolean;
}

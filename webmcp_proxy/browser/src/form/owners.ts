// Whether a field is the agent's to fill, the person's, or nobody's, and why.

import { all, ancestry, attribute, closest, matches, namesOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { account, captcha, card, consent, declaration, honeypot } from "../../../words.json";
import { password, recovery, secret } from "../../../words.json";
import { CONTROLS } from "./form";
import { labelElementsOf } from "./labels";
import type { Field, Reason } from "./model";
import { codeModelOf, editableIn, isDisabled } from "./widgets";

const SECRET = anyOf([...card, ...secret]);
const PASSWORD = anyOf(password);
const ACCOUNT = anyOf(account);
const RECOVERY = anyOf(recovery);
const CAPTCHA = anyOf(captcha);
const CONSENT = anyOf(consent);
const DECLARATION = anyOf(declaration);
const LANGUAGES_OF_OUR_WORDS = /^(en|de|fr|es|it|nl|pt)\b/i;
const MOST_WORDS_OF_AN_OPTION = 5;
const HONEYPOT = anyOf(honeypot);
// Many a field says "new-password" only to keep autofill away.
const SECRET_AUTOFILL = /\b(cc-|current-password|one-time-code)/;

/** Widgets that did not answer when we tried to work them. */
const unfillable = new WeakSet<Element>();

export const giveUpOn = ({ widget, controls }: Field): unknown =>
  unfillable.add(widget ?? controls[0]);

export const isGivenUp = ({ widget, controls }: Field): boolean =>
  unfillable.has(widget ?? controls[0]);

export interface Circumstances {
  rule: Rule;
  /** The form only reads, so none of its boxes is consent. */
  reads: boolean;
  /** A param names this field alone. */
  isListed: boolean;
  isDrawn: boolean;
  /** It is a checkbox under a question that has other boxes too. */
  isOneOfMany: boolean;
}

export function ownershipOf(field: Field, it: Circumstances): Pick<Field, "owner" | "reason"> {
  const { controls, widget, param, isSeen } = field;
  const { mode } = it.rule;
  // A list may disable the <select> behind it.
  if ((widget ? [widget] : controls).every(isDisabled)) return { reason: "disabled" };

  const obstacle = obstacleIn(field);
  const doubt = doubtAbout(field, it);
  const unseen = it.isDrawn ? "trap" : "hidden";
  const reason = (isSeen ? undefined : unseen) ?? obstacle ?? doubt;
  const mayBeUnseen =
    mode != "draft" &&
    (param?.allowHidden || (mode == "script" && it.isListed && controls[0].type != "hidden"));
  const isWanted = it.isListed || ((mode == "auto" || param) && !doubt);
  if (!obstacle && isWanted && (isSeen || mayBeUnseen)) {
    return { owner: "agent", reason: doubt ?? reason ?? (param ? "listed" : "seen") };
  }
  return { owner: isSeen && doubt != "trap" ? "person" : undefined, reason: reason ?? "unlisted" };
}

/** What keeps us from filling it, whatever the rule says. */
function obstacleIn({ kind, controls, widget, date }: Field): Reason | undefined {
  const [control] = controls;
  const face = widget ?? control;
  if (control.type == "file") return "file";
  if (unfillable.has(face)) return "unfillable";
  if (kind == "editor") return editableIn(face) || codeModelOf(face) ? undefined : "unfillable";
  // A list or a calendar has a read-only box, and on a checkbox `readonly` means nothing.
  const isTypedInto = /text|number/.test(kind) && !date;
  return isTypedInto && matches(face, "[readonly],[aria-readonly=true]") ? "readonly" : undefined;
}

/** Why the person should fill it, unless the rule lists it. */
function doubtAbout(field: Field, { reads, isOneOfMany }: Circumstances): Reason | undefined {
  const { kind, controls, label, ownName } = field;
  const [control] = controls;
  const says = (words: RegExp) =>
    [label, ownName, namesOf(control)].some((each) => words.test(plain(each)));
  const isTicked = kind == "boolean" || (/choice/.test(kind) && !control.options);
  if (isTicked) {
    if (says(HONEYPOT)) return "trap";
    // A box that stands alone may be consent, unless it is plainly an option or a setting.
    const isASetting =
      (isOneOfMany || isASwitch(control) || isPlainlyAnOption(field)) && !field.isRequired;
    const isAlone = controls.length == 1 && !isASetting;
    return !reads && (isAlone || says(CONSENT)) ? "consent" : undefined;
  }
  if (control.type == "password" || SECRET_AUTOFILL.test(attribute(control, "autocomplete")))
    return "secret";
  if (says(HONEYPOT)) return "trap";
  // A search box or a message may well speak of passwords, or ask us to leave them out.
  const isProse = kind == "editor" || control.type == "textarea";
  if (isProse || control.type == "search")
    return [SECRET, PASSWORD].some((words) => words.test(plain(ownName))) ? "secret" : undefined;
  if (says(CAPTCHA)) return "captcha";
  if (matches(control, "[type=email],[autocomplete~=email],[autocomplete~=username]"))
    return undefined;
  // A form that sends a new password asks for an address, and names that field after its purpose.
  const isLabelledAsAccount = ACCOUNT.test(plain(label)) && !PASSWORD.test(plain(label));
  const isAnAccount = isLabelledAsAccount || (says(ACCOUNT) && says(RECOVERY));
  return says(SECRET) || (says(PASSWORD) && !isAnAccount) ? "secret" : undefined;
}

/** A few words that we can read, such as "Gift wrap", with no link and no promise in them. */
function isPlainlyAnOption({ kind, label, ownName, controls }: Field): boolean {
  const words = plain(label);
  const language = attribute(closest(controls[0], "[lang]") ?? controls[0], "lang");
  return (
    kind == "boolean" &&
    /^[a-z][a-z0-9 ]*$/.test(words) &&
    words.split(" ").length <= MOST_WORDS_OF_AN_OPTION &&
    LANGUAGES_OF_OUR_WORDS.test(language) &&
    ![words, plain(ownName)].some((each) => DECLARATION.test(each)) &&
    labelElementsOf(controls[0]).every((each) => all("a[href]", each).length == 0)
  );
}

const isASwitch = (box: Element) =>
  ancestry(box, 7).some(
    (each) =>
      matches(each, "[role=switch]") ||
      (/-switch(?![\w-])/.test(namesOf(each)) && all(CONTROLS, each).length == 1),
  );

export const asksForConsent = ({ label, ownName, controls }: Field): boolean =>
  CONSENT.test(plain(`${label} ${ownName} ${namesOf(controls[0])}`));

// Which button goes forward.

import { captionOf } from "../page/text";
import { isUsable } from "../page/visibility";
import { all, ancestry, attribute, matches, namesOf, unique } from "../platform/dom";
import type { Form } from "./form";
import { isRead } from "./search";

export const SUBMITS = "[type=submit],input[type=image],button:not([type=button],[type=reset])";
const OTHER_BUTTONS =
  ":is([type=button],[role=button],a[onclick],a[href^='javascript:']," +
  ":is(a[href='#'],a:not([href]),div,span):is([class*=btn],[class*=button],[class*=submit]):not(:has(a,button,input)))" +
  ":not([aria-haspopup],[aria-expanded],[aria-pressed],[role=combobox],[role=toolbar] *,:is(a,button,label) *)";
const STRAYS =
  /\b(prev\w*|back(?<!\b(call|ring|me|write|get)\W?back)|cancel|reset(?!\W+(my |your )?password)|clear|delete|remove|close|draft|later|upload|browse|zurück|abbrechen|löschen|retour|précédent|annuler|supprimer|atrás|anterior|volver|cancelar|indietro|annulla|vorige|terug)\b|назад|戻る/;
const FORWARD =
  /\b(submit|send|save|next|continue|add.to.(cart|basket|bag)|senden|absenden|weiter|envoyer|suivant|enviar|siguiente|invia|avanti|verzenden|volgende)\b|отправить|送信/;

export interface Forward {
  /** Absent if the form has none, or if we are unsure. */
  button?: HTMLElement;
  isUnsure?: boolean;
  /** Pressing any of these counts as sending the form. */
  candidates: HTMLElement[];
  /** It only moves to the next step, so it needs nobody's consent. */
  isStep?: boolean;
}

export const isDisabled = (button: Element): boolean =>
  matches(button, ":disabled,[aria-disabled=true]");

const wordingOf = (button: HTMLElement) =>
  (
    captionOf(button) ||
    attribute(button, "value") ||
    attribute(button, "aria-label")
  ).toLowerCase();

const meaningOf = (button: HTMLElement) =>
  `${wordingOf(button)} ${attribute(button, "name").replace(/_/g, "-")} ${namesOf(button)}`;

/** Back, cancel, preview, delete: pressing it is not sending the form. */
export const strays = (button: HTMLElement): boolean =>
  matches(button, "[formnovalidate]") ||
  (STRAYS.test(meaningOf(button).replace(/\S*(btn|button)-(reset|clear)\S*/g, "")) &&
    !FORWARD.test(wordingOf(button).replace(/save/, "")));

export function forwardOf(form: Form): Forward {
  const { root, rule } = form;
  const isSeen = (button: HTMLElement) => isUsable(button, root);
  // A dialog's buttons often lie beside its form.
  const named = (css?: string) => {
    const own = css ? form.all<HTMLElement>(css) : [];
    return css && !own[0] ? all(css).filter((each) => !(each as HTMLButtonElement).form) : own;
  };
  const step = named(rule.next).find(isSeen);
  if (step) return { button: step, candidates: [step], isStep: true };
  if (rule.submit) {
    const found = named(rule.submit);
    const button = found.find(isSeen) ?? (rule.mode == "script" ? found[0] : undefined);
    // On an earlier step, the last step's button is not shown yet.
    if (button || !found[0]) return { button, candidates: found };
  }

  const submits = form.all<HTMLElement>(SUBMITS).filter(isSeen);
  const others = form.all<HTMLElement>(OTHER_BUTTONS).filter(isSeen);
  const fitSubmits = submits.filter((button) => !strays(button));
  // A button with no words is a widget's, such as a calendar's.
  const fitOthers = others.filter((button) => !strays(button) && /\p{L}/u.test(wordingOf(button)));
  if (!form.all(SUBMITS)[0] && !others[0] && !isRead(form)) return besideTheForm(form);
  const candidates = [fitSubmits, fitOthers].find((each) => each[0]) ?? submits;
  const forwards = candidates.filter((button) => FORWARD.test(meaningOf(button)));
  const areAlike = (buttons: HTMLElement[]) =>
    unique(buttons.map((each) => wordingOf(each) + attribute(each, "name"))).length == 1;
  if (isRead(form))
    return {
      button: fitSubmits[0] ?? forwards[0] ?? (form.element ? undefined : fitOthers[0]),
      candidates,
    };
  // The only button of a form sends it, whatever it says. Of several that stray, none does.
  const mayChoose = candidates != submits || !submits[1];
  const byWords = candidates.filter((button) => FORWARD.test(wordingOf(button)));
  const chosen = mayChoose ? [candidates, byWords].find(areAlike) : undefined;
  return {
    button: chosen?.[0],
    candidates: chosen ?? candidates,
    isUnsure: !chosen && !!candidates[0],
  };
}

/** For a form with no button of its own. A dialog keeps them in its footer. */
function besideTheForm({ root }: Form): Forward {
  const buttonsIn = (wrapper: Element) =>
    all(`${OTHER_BUTTONS},button`, wrapper).filter(
      (each) => !(each as HTMLButtonElement).form && !strays(each) && wordingOf(each),
    );
  const candidates =
    ancestry(root, 3)
      .map(buttonsIn)
      .find((found) => found[0]) ?? [];
  const [button, another] = candidates.filter((each) => FORWARD.test(wordingOf(each)));
  return button && !another
    ? { button, candidates: [button] }
    : { candidates, isUnsure: !!candidates[0] };
}

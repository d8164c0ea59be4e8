// Whether a page refuses the form, and what it holds against which field.

import type { Field } from "../form/fields";
import type { Form } from "../form/form";
import { isBad, ownTone, toneOf } from "../page/notices";
import { cut, joined } from "../page/text";
import { ancestry, closest, contains, matches, namesOf, referencedBy } from "../platform/dom";
import { safely } from "../platform/scope";
import type { News, Remark } from "./news";

export interface Circumstances {
  form?: Form;
  fields: Field[];
  /** The fields that were marked before the form was sent. */
  markedBefore: string[];
  saidBefore: number[];
  /** The site's answer to the form's own request, if that was made in the page. */
  reply?: string;
  /** The request went through, and the page then emptied what we had filled. */
  wasReset: boolean;
  mayHaveLeft: boolean;
  /** The address has gained a parameter such as `error`. */
  addressSaysError: boolean;
}

export interface Refusal {
  remarks: Remark[];
  fields: Map<string, string>;
  /** False if all its marks were there before. */
  isFresh: boolean;
}

export const markedFields = (fields: Field[]): Field[] =>
  fields.filter(
    ({ isSeen, controls, widget }) =>
      isSeen &&
      [...controls, widget].some(
        (each) => each && (matches(each, "[aria-invalid=true]") || ownTone(each) == "error"),
      ),
  );

/** The refusal, if there is one, and the remarks that only an emptied form has drawn. */
export function findRefusal(news: News, it: Circumstances): { refusal?: Refusal; noise: Remark[] } {
  const fieldOf = (remark: Remark) => fieldFor(remark.element, it);
  const isInReply = ({ text }: Remark) => it.reply?.includes(JSON.stringify(text).slice(1, -1));
  const bad = news.fresh.filter((each) => isBad(each.tone) || isNamedAnError(each.text, it.reply));
  const other = news.fresh.filter(
    (each) => !bad.includes(each) && !closest(each.element, "button"),
  );

  // A form that is emptied after it was sent may at once complain of its empty fields.
  const noise = bad.filter(
    (each) => it.wasReset && !isInReply(each) && (other[0] || fieldOf(each)?.isRequired),
  );
  const saysYes = other.some((each) => each.tone == "success" && !fieldOf(each));
  const verdict = verdictOf(it.reply);
  if (it.mayHaveLeft && (saysYes || (verdict && !bad.some(fieldOf) && !markedFields(it.fields)[0])))
    return { noise };

  const real = bad.filter((each) => !noise.includes(each));
  const tied = real.filter((each) => each.isNear || fieldOf(each));
  const marked = it.wasReset ? [] : markedFields(it.fields);
  const isOnlyNews = !!it.form && !other.some((each) => each.isNear || each.isNotice);
  const isFresh =
    !!tied[0] ||
    (!!real[0] && isOnlyNews) ||
    marked.some(({ name }) => !it.markedBefore.includes(name)) ||
    verdict === false ||
    (!it.form && isARefusalPage(news.fresh)) ||
    (it.addressSaysError && !!it.form);
  const standing = news.standing.filter((each) => isStandingMark(each, it));
  if (!isFresh && (other[0] || it.wasReset || !(standing[0] ?? marked[0]))) return { noise };

  const marks = [...real, ...standing];
  const fields = new Map(marked.map(({ name }) => [name, "refused by the page"]));
  for (const field of it.fields) {
    const own = marks.filter((each) => fieldOf(each) == field);
    if (own[0]) fields.set(field.name, cut(joined(own), 150));
  }
  const remarks = marks[0]
    ? [...news.fresh.filter((each) => each.isNotice || real.includes(each)), ...standing]
    : news.fresh;
  return { refusal: { remarks, fields, isFresh }, noise };
}

/** The form is gone, and most of what stands in its place is named as bad news. */
function isARefusalPage(fresh: Remark[]): boolean {
  const bad = fresh.filter(
    ({ element, tone }) =>
      tone == "error" ||
      ancestry(element, 3).some((each) =>
        /spam-?(prot|filt)|blocked|denied|rejected/.test(namesOf(each)),
      ),
  );
  return /error/i.test(document.body.id) || joined(bad).length > joined(fresh).length / 2;
}

/** Forms also keep hints in red, such as "* required", which are no refusal. */
function isStandingMark({ element, text, hash, isNear }: Remark, it: Circumstances): boolean {
  const tone = toneOf(
    element,
    Math.min(3, ancestry(element).findIndex((each) => each == it.form?.root) >>> 0),
  );
  if (it.saidBefore.includes(hash)) return isBad(tone) || isNamedAnError(text, it.reply);
  const isLabel = closest(element, "label,legend") && !isBad(ownTone(element));
  const isPlain =
    tone == "error" || (tone == "red" && (!it.mayHaveLeft || !!closest(element, "[role=alert]")));
  return isNear && isPlain && !isLabel && !text.startsWith("*");
}

/** The field that names the element as its description, or else the only one in its wrapper. */
function fieldFor(element: Element, { form, fields }: Circumstances): Field | undefined {
  const seen = fields.filter(({ isSeen }) => isSeen);
  const labelled = closest(element, "label") as HTMLLabelElement | null;
  const named = seen.find(({ controls, widget }) =>
    [...controls, widget].some(
      (each) =>
        each &&
        (labelled?.control == each ||
          ["aria-describedby", "aria-errormessage"]
            .flatMap((name) => referencedBy(each, name))
            .some((description) => contains(description, element))),
    ),
  );
  if (named || !form) return named;
  for (const wrapper of ancestry(element, 5)) {
    if (contains(wrapper, form.root)) return undefined;
    const inside = seen.filter(({ controls }) => contains(wrapper, controls[0]));
    if (inside[0]) return inside[1] ? undefined : inside[0];
  }
}

/** Whether the site's JSON has this very text under a key such as "error". */
function isNamedAnError(text: string, reply = ""): boolean {
  const at = reply.indexOf(JSON.stringify(text));
  const before = reply.slice(Math.max(0, at - 80), Math.max(0, at));
  return /"\w*error\w*"\s*:([\s[{]|"\w+"\s*:)*$/i.test(before);
}

/** What the site's JSON says of the request as a whole, if it says so plainly. */
function verdictOf(reply = ""): boolean | undefined {
  const json = reply.startsWith("{") && safely(() => JSON.parse(reply));
  const flag = json && (json.success ?? json.ok);
  if (json && typeof flag == "boolean") return flag;
  return json && /^(error|fail(ed|ure)?)$/.test(json.status ?? json.result) ? false : undefined;
}

// Whether a form is plainly a search. page/searches.py judges alike, and one table tests both.

import { attribute, closest, matches } from "../platform/dom";
import { CONTROLS, type Form } from "./form";

const SEARCH = /(?<!re)search/i;
const QUERY_NAME = /^(q|s|query|keys|keywords?|term)$/i;
const POSTS = "[method=post i],[formmethod=post i],[hx-post],[data-hx-post]";
const PERSONAL = /^(email|tel|password|file|textarea)$/;

/** A read may be sent again and again, so any doubt means no. */
export function isPlainlyASearch(form: Form): boolean {
  const { root } = form;
  if (matches(root, POSTS) || form.all(POSTS)[0]) return false;
  const controls = form.all(CONTROLS);
  if (controls.some((control) => PERSONAL.test(control.type))) return false;
  return (
    controls.some(
      ({ type, name }) =>
        type == "search" || (type == "text" && (QUERY_NAME.test(name) || SEARCH.test(name))),
    ) ||
    ["id", "class", "action"].some((name) => SEARCH.test(attribute(root, name))) ||
    !!closest(root, "search,[role=search]")
  );
}

export const isRead = (form: Form): boolean => form.rule.readOnly ?? isPlainlyASearch(form);

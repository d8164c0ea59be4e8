// Whether a form only reads. A read may be sent again and again, so any doubt means no.

import { filter_caption, filter_name, query_name, writing_button } from "../../../words.json";
import { all, attribute, closest, matches, referencedBy, tagOf } from "../platform/dom";
import { anyOf, plain } from "../platform/words";
import { CONTROLS, type Form } from "./form";
import { LIST, TEXT_BOX } from "./widgets";

const SEARCH = /(?<!re)search/i;
const QUERY_NAME = anyOf(query_name);
const FILTER_NAME = anyOf(filter_name);
const FILTER_CAPTION = anyOf(filter_caption);
const WRITING_BUTTON = anyOf(writing_button);
const POSTS = [
  "[method=post i],[formmethod=post i]",
  ...["post", "put", "patch", "delete"].map((verb) => `[hx-${verb}],[data-hx-${verb}]`),
].join();
const SUBMITS = "[type=submit],button:not([type])";
const PERSONAL = /^(email|tel|password|file|textarea)$/;

export const isRead = (form: Form): boolean =>
  form.rule.readOnly ?? (!mayWrite(form) && (isNamedASearch(form) || isNamedAFilter(form)));

function mayWrite(form: Form): boolean {
  // A rule may take a box inside a form, and that form decides how it is sent.
  const posts = [form.root, form.element].some((each) => each && matches(each, POSTS));
  const [button] = form.all(SUBMITS);
  return (
    posts ||
    form.all(POSTS).length > 0 ||
    form.all(CONTROLS).some(({ type }) => PERSONAL.test(type)) ||
    // Markup that says "search" outweighs a button that says "Book".
    (!!button && !isMarkedAsASearch(form) && WRITING_BUTTON.test(wordsOn(button)))
  );
}

function isMarkedAsASearch(form: Form): boolean {
  if (closest(form.root, "search,[role=search]")) return true;
  return !form.all("input[type=search i]").every((box) => filtersAList(box, form));
}

/** A list's own box stands with its <select>, or has no name and is not the only field. */
function filtersAList(box: Element, form: Form): boolean {
  const list = closest(box, `${LIST},[role=listbox]`);
  if (!list) return false;
  return (
    all("select", list).length > 0 ||
    (!matches(box, "[name]") && form.all(`${TEXT_BOX},select[aria-hidden=true]`).length > 1)
  );
}

function isNamedASearch(form: Form): boolean {
  const hasQueryBox = form
    .all(CONTROLS)
    .some(({ type, name }) => type == "text" && QUERY_NAME.test(plain(name)));
  return (
    hasQueryBox ||
    ["id", "class", "action"].some((name) => SEARCH.test(attribute(form.root, name))) ||
    isMarkedAsASearch(form)
  );
}

/** By its markup, its first heading or its button. "Apply" alone is no name: one applies for jobs. */
function isNamedAFilter(form: Form): boolean {
  const { root } = form;
  const captions = [
    ...form.all("h1,h2,h3,h4,h5,h6,legend,summary").slice(0, 1),
    ...form.all(SUBMITS).slice(0, 1),
    ...referencedBy(root, "aria-labelledby"),
  ].map(wordsOn);
  const names = ["id", "class", "name"].flatMap((name) => attribute(root, name).split(" "));
  return (
    names.some((name) => FILTER_NAME.test(plain(name))) ||
    [plain(attribute(root, "aria-label")), ...captions].some((each) => FILTER_CAPTION.test(each))
  );
}

const wordsOn = (element: Element): string =>
  plain(tagOf(element) == "input" ? attribute(element, "value") : element.textContent) ||
  plain(attribute(element, "aria-label"));

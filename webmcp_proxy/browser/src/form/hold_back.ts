// Keeping the page's own handlers from sending a form while we fill it.

import { decoded, parseUrl } from "../page/address";
import { replaceXhrSend } from "../page/requests";
import { attribute, closest } from "../platform/dom";
import { cancel, Scope } from "../platform/scope";
import { SUBMITS } from "./buttons";
import { CONTROLS, type Form, isChoice } from "./form";

// A list may be drawn as a button, and we do press that.
const SENDERS = `:is(${SUBMITS}):not([role],[aria-haspopup],[role=listbox] *)`;

export function holdBack(scope: Scope, form?: Form): void {
  if (form) holdBackRequests(scope, form);
  scope.listen(window, "submit", cancel);
  scope.listen(window, "click", (event) => {
    if (!event.isTrusted && closest(event.target as Element, SENDERS)) cancel(event);
  });
  scope.listen<NavigateEvent>(navigation, "navigate", (event) => {
    if (!event.destination.sameDocument && !event.userInitiated) cancel(event);
  });
  scope.replace(HTMLFormElement.prototype, "submit", () => {});
}

/**
 * Only a write of all the form's fields to its own address. Pages also ask their server for a
 * dependent list, or whether a value is valid, and that must go on.
 */
function holdBackRequests(scope: Scope, form: Form): void {
  const address =
    attribute(form.root, "hx-post") ||
    form.setting("action") ||
    (/post/i.test(form.setting("method")) ? location.href : "");
  const names = form
    .all(CONTROLS)
    .filter((each) => each.name && !isChoice(each) && !each.disabled && each.type != "hidden");
  const isTheForm = (method = "GET", url: unknown, body: unknown) => {
    const text = body instanceof FormData ? [...body.keys()].join() : decoded(String(body));
    const isOwnAddress = address && parseUrl(String(url))?.href == parseUrl(address)?.href;
    return isOwnAddress && !/^get$/i.test(method) && names.every(({ name }) => text.includes(name));
  };
  scope.replace(window as Window, "fetch", (fetch, [url, options]) =>
    isTheForm(options?.method, url, options?.body)
      ? Promise.reject(AbortSignal.abort().reason)
      : fetch(),
  );
  replaceXhrSend(scope, (send, xhr, method, url, body) => {
    if (!isTheForm(method, url, body)) return send();
    for (const type of ["abort", "loadend"]) xhr.dispatchEvent(new ProgressEvent(type));
  });
}

/** For a timer that our filling set off, and that may fire when the filling is long over. */
export function heldBack<T>(action: () => T, form?: Form): T {
  const scope = new Scope();
  holdBack(scope, form);
  try {
    return action();
  } finally {
    scope.end();
  }
}

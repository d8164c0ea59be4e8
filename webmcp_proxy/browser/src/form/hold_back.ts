// Keeping the page's own handlers from sending a form while we fill it.

import { parseUrl } from "../page/address";
import { type Outgoing, replaceSenders, withBody } from "../page/requests";
import { attribute, attributeNames, closest } from "../platform/dom";
import { cancel, Scope } from "../platform/scope";
import { forwardOf, SUBMITS } from "./buttons";
import { CONTROLS, type Control, type Form, isChoice } from "./form";
import { isRead } from "./search";

// A list may be drawn as a button, and we do press that.
const SENDERS = `:is(${SUBMITS}):not([role],[aria-haspopup],[role=listbox] *)`;
const HTMX_WRITE = /hx-(post|put|patch)$/;

/** Sends a request, or drops it. */
type Gate = <T>(request: Outgoing, send: () => T, drop: () => T) => T | Promise<T>;

export function holdBack(scope: Scope, form?: Form, gate = form && gateFor(form)): void {
  if (gate) holdBackRequests(scope, gate);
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
 * Drops only a write of all the form's fields to its own address. Pages also ask their server for a
 * dependent list, or whether a value is valid, and that must go on.
 */
function gateFor(form: Form): Gate {
  const { button } = forwardOf(form);
  const posts = /post/i.test(form.setting("method", button));
  const addresses = [
    ...attributeNames(form.root).map((name) => HTMX_WRITE.test(name) && attribute(form.root, name)),
    form.setting("action", button) || (posts && location.href),
  ].flatMap((each) => (each && parseUrl(each)?.href) || []);
  const controls = form.all(CONTROLS).filter((each) => each.name && each.type != "hidden");
  const names = controls.filter((each) => !isChoice(each) && !each.disabled);
  const writesByGet = !posts && !isRead(form);

  return (request, send, drop) => {
    const { method, url } = request;
    const isGet = method == "GET";
    const bare = (address: string) => address.replace(isGet ? /[?#].*/ : /#.*/, "");
    if ((isGet && !writesByGet) || !addresses.map(bare).includes(bare(url))) return send();
    const decide = (text: string) =>
      names.every(({ name }) => text.includes(name)) ? drop() : send();
    if (!isGet) return withBody(request, decide);
    // A list that is still disabled may be what the request is for.
    const isGiven = ({ name }: Control) => new URL(url).searchParams.has(name);
    const isWhole = [...names, ...controls.filter((each) => each.options)].every(isGiven);
    return isWhole && controls.some(isGiven) ? drop() : send();
  };
}

function holdBackRequests(scope: Scope, unlessTheForm: Gate): void {
  replaceSenders(scope, {
    fetch: (send, request) =>
      unlessTheForm(request, send, () => Promise.reject(AbortSignal.abort().reason)),
    xhr: (send, request, xhr) =>
      unlessTheForm(request, send, () => {
        for (const type of ["abort", "loadend"]) xhr.dispatchEvent(new ProgressEvent(type));
      }),
    // True, or the page would try another way.
    beacon: (send, request) => !!unlessTheForm(request, send, () => true),
  });
}

/** For a timer that our filling set off, and that may fire when the filling is long over. */
export function heldBack<T>(action: () => T, form?: Form): T {
  const scope = new Scope();
  // A page may run hundreds of timers, so the form is read only for one that sends something.
  holdBack(scope, form, form && ((request, send, drop) => gateFor(form)(request, send, drop)));
  try {
    return action();
  } finally {
    scope.end();
  }
}

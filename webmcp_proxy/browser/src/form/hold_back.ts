// Keeping the page's own handlers from sending a form while we fill it.

import { closest } from "../platform/dom";
import { cancel, Scope } from "../platform/scope";
import { SUBMITS } from "./buttons";

// A list may be drawn as a button, and we do press that.
const SENDERS = `:is(${SUBMITS}):not([role],[aria-haspopup],[role=listbox] *)`;

export function holdBack(scope: Scope): void {
  scope.listen(window, "submit", cancel);
  scope.listen(window, "click", (event) => {
    if (!event.isTrusted && closest(event.target as Element, SENDERS)) cancel(event);
  });
  scope.listen<NavigateEvent>(navigation, "navigate", (event) => {
    if (!event.destination.sameDocument && !event.userInitiated) cancel(event);
  });
  scope.replace(HTMLFormElement.prototype, "submit", () => {});
}

/** For a timer that our filling set off, and that may fire when the filling is long over. */
export function heldBack<T>(action: () => T): T {
  const scope = new Scope();
  holdBack(scope);
  try {
    return action();
  } finally {
    scope.end();
  }
}

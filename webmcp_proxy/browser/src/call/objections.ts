// The ways in which a page or the browser can stop a form without a change to the markup.

import type { Control } from "../form/form";
import type { Scope } from "../platform/scope";
import type { InPlace } from "./record";

export function watchObjections(scope: Scope, inPlace: InPlace, hasPerson: boolean): void {
  scope.listen(window, "invalid", ({ target }) => inPlace.invalid.push(target as Control));
  // With nobody there to close it, an alert would stop the page and the call with it.
  scope.replace(window as Window, "alert", (alert, [text]) => {
    inPlace.objection = inPlace.alerted = String(text ?? "");
    if (hasPerson) alert();
  });
  scope.replace(window as Window, "confirm", (confirm, [text]) => {
    const agrees = confirm();
    if (!agrees) inPlace.objection = `This was not confirmed: ${String(text)}`;
    return agrees;
  });
}

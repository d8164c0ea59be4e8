// A form that the browser itself sends, be it to this page, a frame or another window.

import { settingOf } from "../form/form";
import { arrivalOf, outgoing, type Requests } from "../page/requests";
import { all, attribute, setAttribute } from "../platform/dom";
import { nextTask, type Scope } from "../platform/scope";

export interface Submitted {
  form: HTMLFormElement;
  button?: Element | null;
  method: string;
  /** False once the page has cancelled it. */
  goesAhead(): boolean;
  /** What the browser gathered. */
  data?: FormData;
}

/** The frame or window that a form's answer goes to, if not its own page. */
function targetOf(form: HTMLFormElement, button?: Element | null): string {
  const base = all("base[target]")[0];
  const target = settingOf(form, "target", button) || (base ? attribute(base, "target") : "");
  const isItself =
    /^(_self|)$/.test(target) ||
    target == window.name ||
    (/^_(top|parent)$/.test(target) && window.top == window);
  return isItself ? "" : target;
}

/** Without an event, a script has called `submit()`. */
export function submittedBy(scope: Scope, form: HTMLFormElement, event?: SubmitEvent): Submitted {
  const button = event?.submitter;
  const submitted: Submitted = {
    form,
    button,
    method: (settingOf(form, "method", button) || "GET").toUpperCase(),
    goesAhead: () => !event || (event.isTrusted && !event.defaultPrevented),
  };
  // The first of these after the submit event is the browser's own. The form may change after it.
  scope.listen<FormDataEvent>(form, "formdata", ({ formData }) => {
    if (!event?.eventPhase) submitted.data ??= formData;
  });
  return submitted;
}

/** A new window would be blocked without a click, and we could not read it. */
export function keepInThisWindow(scope: Scope, { form, button }: Submitted): void {
  if (targetOf(form, button) != "_blank") return;
  const own = attribute(form, "target");
  scope.atEnd(() => setAttribute(form, "target", own));
  setAttribute(form, "target", "_self");
}

/** A form that is answered in a frame or another window counts as a request of this page. */
export async function followElsewhere(
  scope: Scope,
  { form, button, method, goesAhead }: Submitted,
  requests: Requests,
  words: unknown,
): Promise<void> {
  const target = targetOf(form, button);
  await nextTask();
  if (!target || !goesAhead()) return;
  const end = requests.begin(outgoing(method, attribute(form, "action"), words));
  const frame = all<HTMLIFrameElement>("iframe").find(({ name }) => name == target);
  if (!frame) return end({});
  scope.listen(frame, "load", () =>
    end(arrivalOf(frame.contentDocument?.defaultView?.performance)),
  );
}

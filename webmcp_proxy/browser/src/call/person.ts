// Waiting for the person to send a form.

import { forwardOf, strays } from "../form/buttons";
import { findForm } from "../form/find";
import type { Form } from "../form/form";
import { contains, setAttribute } from "../platform/dom";
import { nextTask, now, Scope, sleep } from "../platform/scope";
import type { Submission } from "./submission";

const MOST_WAIT_MS = 600_000;

/** Gives nothing if the person will not send the form. */
export async function awaitPerson(
  form: Form,
  watch: () => Submission,
  signal: AbortSignal,
): Promise<Submission | undefined> {
  const scope = new Scope();
  const current = () => findForm(form.rule) ?? form;
  let submission: Submission | undefined;
  showWaiting(scope, form);

  const sending = await new Promise<Submission | undefined>((resolve) => {
    const begin = () => {
      submission ??= watch();
      void submission.ending.then(() => submission && resolve(submission));
      return submission;
    };
    const forget = () => {
      submission?.end();
      submission = undefined;
    };
    const isOnButton = (target: EventTarget | null) =>
      forwardOf(current()).candidates.some((each) => contains(each, target as Node));

    // Some pages send on `mousedown`, and many from the click, with no submit event.
    scope.listen(window, "mousedown", (event) => (forget(), isOnButton(event.target) && begin()));
    scope.listen<MouseEvent>(window, "click", async (event) => {
      if (!isOnButton(event.target)) return;
      const begun = begin();
      await nextTask();
      const wasStoppedByBrowser = begun.invalid[0] && !begun.traffic().mayHaveLeft;
      if (wasStoppedByBrowser) forget();
      else resolve(begun);
    });
    scope.listen<KeyboardEvent>(window, "keydown", ({ key, target }) => {
      const { root, element } = current();
      if (key == "Enter" && !element && contains(root, target as Node)) resolve(begin());
    });
    scope.listen<SubmitEvent>(window, "submit", (event) => {
      const { element } = current();
      const { submitter } = event;
      if (!element || event.target != element || !event.isTrusted) return;
      if (submitter && !isOnButton(submitter) && strays(submitter)) return resolve(undefined);
      const isUnwatched = !submission;
      const begun = begin();
      if (isUnwatched) begun.onSubmit(event);
      begun.before.isInDoubt = !!submitter && !isOnButton(submitter);
      resolve(begun);
    });
    scope.replace(HTMLFormElement.prototype, "submit", (submit, _, element) => {
      if (element != current().element || submission) return submit();
      begin().before.isInDoubt = true;
      resolve(submission);
      HTMLFormElement.prototype.submit.call(element); // Now through the watch.
    });

    scope.listen(
      window,
      "reset",
      ({ target }) => target == current().element && !submission && resolve(undefined),
    );
    scope.listen(window, "beforeunload", () => submission || resolve(undefined));
    void (async () => {
      const { pathname } = location;
      const deadline = now() + MOST_WAIT_MS;
      const isStillThere = () => location.pathname == pathname && findForm(form.rule);
      while (!scope.hasEnded && !signal.aborted && now() < deadline && isStillThere()) {
        if (submission?.traffic().request) break;
        await sleep(50);
      }
      resolve(signal.aborted ? undefined : submission);
    })();
  });
  scope.end();
  if (!sending) submission?.end();
  return sending;
}

/** The marks are for a site's styles, and for whatever stands in for the person in a test. */
function showWaiting(scope: Scope, form: Form): void {
  const { button } = forwardOf(form);
  for (const [element, mark] of [
    [form.root, "data-webmcp-waiting"],
    [button, "data-webmcp-submit"],
  ] as const) {
    if (!element) continue;
    setAttribute(element, mark, "");
    scope.atEnd(() => setAttribute(element, mark));
  }
  button?.focus();
}

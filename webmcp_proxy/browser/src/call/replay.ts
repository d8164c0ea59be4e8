// Starting again a navigation that we have stopped, so that the agent is answered before the page goes.

import { settingOf } from "../form/form";
import { attribute } from "../platform/dom";
import type { Submitted } from "./native_submit";

/** Nothing if it cannot be started again as it was. */
export function replayOf(event: NavigateEvent, submitted?: Submitted): (() => void) | undefined {
  const { navigationType, destination } = event;
  if (navigationType == "traverse" || event.downloadRequest !== null) return undefined;
  // Chromium gives `formData` by the form's method, even if its button names another.
  const isByButton = submitted?.button && submitted.button == event.sourceElement;
  if (!(isByButton ? submitted.method == "POST" : event.formData)) {
    if (navigationType == "reload") return () => location.reload();
    return () => location[navigationType == "replace" ? "replace" : "assign"](destination.url);
  }
  if (!submitted?.data) return undefined;
  // A form of our own, since the page may have emptied or removed its form by then.
  const { form: original, button, data } = submitted;
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action: destination.url,
    target: "_self",
    enctype: settingOf(original, "enctype", button),
    acceptCharset: attribute(original, "accept-charset"),
  });
  form.addEventListener("formdata", (filling) => {
    filling.stopPropagation();
    for (const [name, value] of data) filling.formData.append(name, value);
  });
  return () => {
    document.body.append(form);
    form.submit();
  };
}

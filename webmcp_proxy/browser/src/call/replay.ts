// Starting again a navigation that our own press set off. Most clients lose a call when its page
// goes, so we stop that navigation until the answer is out. A person's submit is never stopped.

import { settingOf } from "../form/form";
import { attribute } from "../platform/dom";
import type { Submitted } from "./native_submit";

/** A GET may be given the address that it is known to lead to. */
export type Replay = (address?: string) => void;

/** Gives nothing if the navigation cannot be started again as it was. */
export function replayOf(event: NavigateEvent, submitted?: Submitted): Replay | undefined {
  const { navigationType, destination, cancelable } = event;
  if (!cancelable || navigationType == "traverse") return undefined;
  // Chromium gives `formData` by the form's method, even if its button names another.
  const isByButton = submitted?.button && submitted.button == event.sourceElement;
  const posts = isByButton ? submitted.method == "POST" : !!event.formData;
  if (posts) return submitted?.data && postAgain(submitted, submitted.data, destination.url);
  if (navigationType == "reload") return () => location.reload();
  return (address = destination.url) =>
    location[navigationType == "replace" ? "replace" : "assign"](address);
}

/** Uses a form of our own, since the page may have emptied or removed its form by then. */
function postAgain({ form: original, button }: Submitted, data: FormData, action: string) {
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action,
    target: "_self",
    enctype: settingOf(original, "enctype", button),
    acceptCharset: attribute(original, "accept-charset"),
    rel: attribute(original, "rel"),
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of data) formData.append(name, value);
  });
  // The page's handlers have had their say. In a shadow root they do not see this form.
  const host = document.createElement("div");
  host.attachShadow({ mode: "closed" }).append(form);
  return () => {
    document.body.append(host);
    form.requestSubmit();
  };
}

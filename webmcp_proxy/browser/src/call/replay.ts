// Starting again a navigation that we have stopped, so that the agent is answered before the page goes.

import { attribute } from "../platform/dom";

/** `source` is the form that was submitted, and then its button. */
export function replayOf(event: NavigateEvent, source: (Element | null)[]): () => void {
  const { formData, navigationType, destination } = event;
  if (!formData) {
    if (navigationType == "reload") return () => location.reload();
    return () => location[navigationType == "replace" ? "replace" : "assign"](destination.url);
  }
  // A form of our own, since the page may have emptied or removed its form by then.
  const [original, button] = source;
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action: destination.url,
    target: "_self",
    enctype: (button && attribute(button, "formenctype")) || attribute(original!, "enctype"),
    acceptCharset: attribute(original!, "accept-charset"),
  });
  form.addEventListener("formdata", (filling) => {
    filling.stopPropagation();
    for (const [name, value] of formData) filling.formData.append(name, value);
  });
  return () => {
    document.body.append(form);
    form.submit();
  };
}

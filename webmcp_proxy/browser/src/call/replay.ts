// Starting again a navigation that we have stopped, so that the agent is answered before the page goes.

import { attribute } from "../platform/dom";

export interface Submitted {
  form: HTMLFormElement;
  button?: Element | null;
  data?: FormData;
}

export function replayOf(event: NavigateEvent, submitted?: Submitted): () => void {
  const { formData, navigationType, destination } = event;
  if (!formData) {
    if (navigationType == "reload") return () => location.reload();
    return () => location[navigationType == "replace" ? "replace" : "assign"](destination.url);
  }
  // A form of our own, since the page may have emptied or removed its form by then.
  const { form: original, button, data } = submitted!;
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action: destination.url,
    target: "_self",
    enctype: (button && attribute(button, "formenctype")) || attribute(original, "enctype"),
    acceptCharset: attribute(original, "accept-charset"),
  });
  form.addEventListener("formdata", (filling) => {
    filling.stopPropagation();
    for (const [name, value] of data!) filling.formData.append(name, value);
  });
  return () => {
    document.body.append(form);
    form.submit();
  };
}

// Shows a change that a card asks for, and saves it once the publisher agrees. The site's scripts
// can send the same messages as a card, so a message only ever opens the dialog.

import { element, one } from "./dom.js";

/** @typedef {import("./dom.js").Json} Json */

// A click that was meant for the page below must not land on Save.
const READING_MS = 500;

const frame = one("iframe");
const dialog = one("dialog");
const cardsOrigin = new URL(frame.src).origin;
if (location.hash) frame.src += location.hash;

/** @type {Json | undefined} What Save would send. */
let shown;
let isAsking = false;

/** @type {(route: string, order?: Json) => Promise<Json>} */
const post = (route, order = {}) =>
  fetch(`${document.body.dataset.base}/${route}`, { method: "POST", body: JSON.stringify(order) })
    .then((response) => response.json())
    .catch(() => ({ error: "webmcp-proxy did not answer. Is it still running?" }));

/** @type {(words: string, undoable?: string) => void} */
const report = (words, undoable) => {
  one("#saved").hidden = false;
  one("#saved p").textContent = words;
  if (undoable === undefined) return;
  one("#undo").hidden = !undoable;
  one("#undo").textContent = `Undo: ${undoable}`;
};

/** @type {(line: string) => HTMLElement} */
const diffLine = (line) => element({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line);

/** @type {(change: Json, answer: Json, notice?: string) => void} */
const show = (change, { summary, file, isNew, diff = [], digest, error }, notice) => {
  const order = (shown = { change, digest });
  one("#summary").textContent = error ? "Nothing was saved" : summary;
  one("#where").textContent = error ? "" : `This ${isNew ? "creates" : "changes"} ${file}:`;
  one("#problem").textContent = error ?? notice ?? "";
  one("#problem").hidden = !error && !notice;
  one("#diff").replaceChildren(...diff.map(diffLine));
  one("#diff").hidden = one("#save").hidden = !!error;
  one("#cancel").textContent = error ? "Close" : "Cancel";
  one("#save").disabled = true;
  setTimeout(() => shown == order && (one("#save").disabled = false), READING_MS);
  dialog.showModal();
  one("#summary").focus();
};

const save = async () => {
  const order = shown;
  if (!order) return;
  one("#save").disabled = true;
  const answer = await post("save", order);
  if (answer.error || answer.diff)
    return show(order.change, answer, "The file has changed meanwhile. This is the change now.");
  dialog.close();
  report("Saved.", answer.undoable);
  frame.contentWindow.postMessage({ saved: order.change }, cardsOrigin);
};

addEventListener("message", async ({ source, origin, data }) => {
  if (source != frame.contentWindow || origin != cardsOrigin) return;
  if (typeof data.page == "string") {
    history.replaceState(null, "", `?page=${encodeURIComponent(data.page)}`);
    document.title = `${data.title} · Inspector`;
  }
  if (data.change && !dialog.open && !isAsking) {
    isAsking = true;
    show(data.change, await post("save", { change: data.change }));
    isAsking = false;
  }
});
one("#save").addEventListener("click", save);
one("#cancel").addEventListener("click", () => dialog.close());
one("#undo").addEventListener("click", async (/** @type {MouseEvent} */ { detail }) => {
  if (detail > 1) return; // A double click takes back one save, not two.
  const { error, undoable } = await post("undo");
  report(error ? `Not undone. ${error}` : "Undone.", undoable);
});
const { undoable } = await post("history");
if (undoable) report("Saved.", undoable);

// A call in the live page, with the person's own cookies, and with us in the visitor's place.

import { obstacles, send, waitingForm } from "../../browser/person.js";
import { attemptInWords, cutOff, secretsOn } from "./cutting_off.js";
import { pause, until } from "./dom.js";
import { callTool, finalAnswer, isUnderWay } from "./model_context.js";
import { get } from "./server.js";

/** @typedef {import("./live_page.js").LivePage} LivePage */
/** @typedef {import("./dom.js").Json} Json */
/**
 * @typedef {object} Order
 * @property {string} tool
 * @property {Json} input
 * @property {boolean} pressesItself true if the tool does not wait for the person
 * @property {() => Promise<void>} tickBoxes
 * @property {AbortSignal} signal
 * @property {(words: string, isWaiting?: boolean) => void} say
 */

const PAUSE_MS = 3000; // Form plugins take a quicker click for a robot's.
const STALLED_MS = 1500;

/**
 * Gives `output` or `error`, the `first` answer if the tool waited, and the site's `requests`.
 * @type {(live: LivePage, page: Document, order: Order, isRead: boolean) => Promise<Json>}
 */
export const callForReal = async (live, page, order, isRead) => {
  if (!isRead) await pause(live.arrivedAt + PAUSE_MS - performance.now());
  forgetEarlierCalls();
  const { count } = await siteRequests();
  const call = await seeThrough(page, order, () => pause(PAUSE_MS));
  return { ...call, requests: (await siteRequests(count)).requests };
};

/**
 * The same on a page that is cut off. If the page tries to send, that is given as `blocked`.
 * @type {(live: LivePage, page: Document, order: Order) => Promise<Json>}
 */
export const callWithoutSending = async (live, page, order) => {
  forgetEarlierCalls();
  const attempts = cutOff(/** @type {Document} */ (live.page));
  const stored = { ...localStorage };
  const ended = new AbortController();
  const signal = AbortSignal.any([order.signal, ended.signal]);
  let mayBeSending = false;
  // Filling a field may cause requests too, which are not what the form sends.
  const startNoting = async () => {
    attempts.splice(0);
    mayBeSending = true;
  };
  if (order.pressesItself) await startNoting();
  const isBlocked = () => mayBeSending && attempts.length > 0;
  const whenBlocked = until(() => isBlocked() || signal.aborted, Infinity);
  const call = await Promise.race([
    seeThrough(page, { ...order, signal }, startNoting),
    whenBlocked.then(() => pause(STALLED_MS)),
  ]);
  ended.abort();
  if (!isBlocked()) return call ?? { error: "Cancelled." };
  // A site that keeps unsent messages would send this one when it is loaded again.
  const wipe = () => {
    localStorage.clear();
    Object.assign(localStorage, stored);
    forgetEarlierCalls();
  };
  wipe();
  page.defaultView?.addEventListener("pagehide", wipe); // The page may store it again as it goes.
  const secrets = secretsOn(page);
  return { blocked: await Promise.all(attempts.map((each) => attemptInWords(each, secrets))) };
};

/** @type {(page: Document, order: Order, beforeThePress: () => Promise<void>) => Promise<Json>} */
const seeThrough = async (page, { tool, input, tickBoxes, signal, say }, beforeThePress) => {
  const view = /** @type {Window} */ (page.defaultView);
  try {
    // A tool that sends by itself needs the boxes now, and filling may then show more of them.
    await tickBoxes();
    const first = await callTool(page, tool, input, signal);
    if (!isUnderWay(first)) return { output: first };
    if (first.outcome == "waiting") {
      say("The agent has filled in the form. Pressing its button, as the visitor would…");
      await tickBoxes();
      await beforeThePress();
      signal.throwIfAborted();
      const form = waitingForm(page);
      if (form) send(form);
    }
    const pressedAt = performance.now();
    const output = await finalAnswer(view, signal, ({ outcome }) => {
      const form = outcome == "waiting" && waitingForm(view.document);
      if (!form) say("Waiting for the site's answer…");
      else if (performance.now() - pressedAt > STALLED_MS)
        say(`Waiting for the visitor. ${obstacles(form).join(" ")} Finish it in the page.`, true);
    });
    return { first, output };
  } catch (error) {
    return { error: signal.aborted ? "Cancelled." : String(error) };
  }
};

/** The script would refuse to send the same thing twice, but each try here is a new visitor's. */
const forgetEarlierCalls = () => {
  const ours = Object.keys(sessionStorage).filter((key) => key.startsWith("webmcp"));
  // The script would remember a key that is merely removed.
  for (const key of ours) sessionStorage.setItem(key, "null");
};

/** @type {(since?: number) => Promise<Json>} */
const siteRequests = (since) =>
  get(`requests?since=${since}`).then(
    (response) => response.json(),
    () => ({}),
  );

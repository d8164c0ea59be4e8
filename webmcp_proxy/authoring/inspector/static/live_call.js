// A call in the live page, with the person's own cookies, and with us in the visitor's place.

import { giveConsent, obstacles, send, waitingForm } from "../../browser/person.js";
import { pause } from "./live_page.js";
import { get } from "./server.js";
import { callTool, toolNamed } from "./tryout.js";

/** @typedef {import("./live_page.js").LivePage} LivePage */
/** @typedef {import("./tryout.js").Json} Json */
/**
 * @typedef {object} Order
 * @property {string} tool
 * @property {Json} input
 * @property {boolean} consent
 * @property {AbortSignal} signal
 * @property {(words: string, isWaiting?: boolean) => void} say
 */

const PAUSE = 3000; // Form plugins take a quicker click for a robot's.
export const SECONDS_TO_REGISTER = 6;
const SECONDS_TO_LOAD = 45;

/**
 * Gives what `webmcp-proxy call` would print: `output` or `error`, and `requests`.
 * @type {(live: LivePage, order: Order) => Promise<Json>}
 */
export const callLive = async (live, order) => {
  const { page } = live;
  const tool = page && (await toolNamed(page, order.tool, SECONDS_TO_REGISTER));
  if (!tool) return { error: `The page does not offer ${order.tool} now. Nothing was sent.` };
  live.isCalled = true;
  forgetEarlierCalls();
  if (!tool.annotations?.readOnlyHint) await pause(live.arrivedAt + PAUSE - performance.now());
  const { count } = await siteRequests();
  const ended = new AbortController();
  const person = actAsThePerson(page, order, ended.signal);
  try {
    let output = await Promise.race([
      callTool(page, order.tool, order.input, order.signal),
      whenGone(live, page, ended.signal),
    ]);
    ended.abort();
    if (output?.outcome == "loading") {
      order.say("The page is changing. Asking the next one what happened…");
      output = (await askTheNextPage(live, page)) ?? { ...output, outcome: "unknown" };
    }
    const { requests } = await siteRequests(count);
    return { output, requests, ticked: await person };
  } catch (error) {
    return { error: order.signal.aborted ? "Cancelled." : String(error) };
  } finally {
    ended.abort();
  }
};

/** The script would refuse to send the same thing twice, but each try here is a new visitor's. */
const forgetEarlierCalls = () => {
  const ours = Object.keys(sessionStorage).filter((key) => key.startsWith("webmcp"));
  for (const key of ours) sessionStorage.removeItem(key);
};

/** @type {(since?: number) => Promise<Json>} */
const siteRequests = (since) =>
  get(`requests?since=${since}`).then(
    (response) => response.json(),
    () => ({}),
  );

/**
 * Gives the labels of the boxes that it ticked.
 * @type {(page: Document, order: Order, ended: AbortSignal) => Promise<string[]>}
 */
const actAsThePerson = async (page, { consent, say }, ended) => {
  let form;
  while (!(form = waitingForm(page)) && !ended.aborted) await pause(50);
  if (!form || ended.aborted) return [];
  say("The agent has filled in the form. Pressing its button, as the visitor would…");
  const ticked = consent ? await giveConsent(form) : [];
  await Promise.race([pause(PAUSE), new Promise((resume) => (ended.onabort = resume))]);
  if (ended.aborted || !waitingForm(page)) return ticked;
  const reasons = obstacles(form);
  if (reasons.length)
    say(`Waiting for the visitor. ${reasons.join(" ")} Finish it in the page.`, true);
  else send(form);
  return ticked;
};

/**
 * A call never answers once its page has gone.
 * @type {(live: LivePage, page: Document, ended: AbortSignal) => Promise<Json>}
 */
const whenGone = async (live, page, ended) => {
  while (live.page == page && !ended.aborted) await pause(100);
  return { outcome: "loading", message: "The page went away before the tool answered." };
};

/** @type {(live: LivePage, left: Document) => Promise<Json | undefined>} */
const askTheNextPage = async (live, left) => {
  const deadline = performance.now() + SECONDS_TO_LOAD * 1000;
  while (live.page == left && performance.now() < deadline) await pause(50);
  const { page } = live;
  if (page && (await toolNamed(page, "form_result", SECONDS_TO_REGISTER)))
    return callTool(page, "form_result", {});
};

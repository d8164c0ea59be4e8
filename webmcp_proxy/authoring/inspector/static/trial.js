// Trying one tool. It outlasts its card, so that a saved config wipes neither input nor answer.

import { untickedBoxes } from "../../browser/person.js";
import { callLive, SECONDS_TO_REGISTER } from "./live_call.js";
import { ask } from "./server.js";
import { element, fieldsFor, showAnswer, toolNamed } from "./tryout.js";

/** @typedef {import("./tryout.js").Json} Json */

const MODES_OF_OUR_SCRIPT = ["auto", "script", "draft"];
const NOT_LOADED_AGAIN =
  "Nothing was sent. This page came of a form or of a link that acts, so it is not loaded again. " +
  "Open the form's own page, and try there.";

/**
 * Input for a search that should find something: the word that its titles and links use most.
 * @type {(schema: Json, page: Document) => Json}
 */
const queryFor = ({ properties = {} }, page) => {
  const name = Object.keys(properties).find(
    (key) => properties[key].type == "string" && !properties[key].enum,
  );
  const titles = page.querySelectorAll("title, :is(h1, h2, h3, a):not(form *, nav *, footer *)");
  const text = Array.from(titles, (each) => each.textContent)
    .join(" ")
    .toLowerCase();
  const uses = [...Map.groupBy(text.match(/\p{L}{4,}/gu) ?? [], String).values()];
  const word = uses.sort((a, b) => b.length - a.length)[0]?.[0];
  return name && word ? { [name]: word } : {};
};

export class Trial {
  /** Whether any tool is being tried. The page and the cards then stay as they are. */
  static isBusy = false;

  mode = "";
  isRepeatable = true;
  hasAnswer = false;

  #live;
  #schema = "";
  #fields = fieldsFor();
  /** @type {Json} */
  #typed = {};
  #mayGoOn = false;
  #isRead = false;
  #cancelling = new AbortController();
  #consent = element("input", { type: "checkbox", name: "consent", checked: true });
  #consentLabel = element(
    "label",
    { className: "consent", hidden: true },
    this.#consent,
    "Tick required boxes, as the visitor would",
  );
  #send = element("button", { name: "send" }, "Send for real");
  #output = element("div", { className: "output", role: "status" });

  /**
   * @param {import("./live_page.js").LivePage} live
   * @param {string} target the page of the form
   * @param {string} tool
   */
  constructor(live, target, tool) {
    this.#live = live;
    this.target = target;
    this.tool = tool;
    // The first button is the one that Enter presses.
    const blocked = element("button", { className: "quiet" }, "Try without sending");
    const buttons = element("div", { className: "actions" }, blocked, this.#send);
    const parts = [this.#fields.element, this.#consentLabel, buttons, this.#output];
    /** @type {HTMLFormElement} */
    this.form = element("form", { className: "trial" }, ...parts);
    this.form.addEventListener("input", ({ target }) => {
      const name = /** @type {HTMLElement} */ (target).dataset.parameter;
      if (name !== undefined) this.#typed[name] = this.#fields.read()[name];
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!Trial.isBusy) this.#run(event.submitter == this.#send);
    });
  }

  /**
   * Show fields for the tool as the page now has it, or else as predicted.
   * @param {Json} [predicted]
   */
  async update(predicted) {
    const { page } = this.#live;
    const real = page && (await toolNamed(page, this.tool));
    const name = CSS.escape(this.tool);
    const form = page?.querySelector(`[data-webmcp-tool="${name}"], [toolname="${name}"]`);
    if (form) this.#consentLabel.hidden &&= !untickedBoxes(form).length;
    if (this.mode == "draft") this.#send.textContent = "Fill in the page";
    const schema = real?.inputSchema ?? (this.#schema && this.#isLive ? undefined : predicted);
    if (!schema) return;
    const text = JSON.stringify(schema, null, 2);
    this.form.closest("article")?.querySelector(".schema")?.replaceChildren(text);
    const isRead = real ? !!real.annotations?.readOnlyHint : this.#isRead;
    if (text == this.#schema && isRead == this.#isRead) return;
    this.#isRead = isRead;
    const old = this.#fields.element;
    this.#schema = text;
    this.#fields = fieldsFor(schema, {
      ...(isRead && page && queryFor(schema, page)),
      ...this.#typed,
    });
    old.replaceWith(this.#fields.element);
  }

  get #isLive() {
    return MODES_OF_OUR_SCRIPT.includes(this.mode) && !!this.#live.page;
  }

  /** @param {boolean} sends */
  async #run(sends) {
    Trial.isBusy = true;
    this.form.ariaBusy = "true";
    this.#say(sends ? "Calling the tool…" : "Calling the tool in a browser that is cut off…");
    try {
      const isLive = sends && this.#isLive;
      const isLoaded = (isLive || !sends) && (await this.#isAtTheForm());
      if (!isLoaded && !this.isRepeatable) return this.#show({ error: NOT_LOADED_AGAIN });
      if (isLive && !isLoaded) await this.#bringBackTheForm();
      const order = { tool: this.tool, input: this.#fields.read(), consent: this.#consent.checked };
      const call = await (isLive
        ? this.#callLive(order)
        : ask("call", this.target, { ...order, send: sends, isLoaded }));
      this.#show(call);
      this.hasAnswer = true;
      // A search that found no list has nothing to confirm.
      const answer = this.#isRead ? null : call.output;
      const { html } = await ask("confirmation", this.target, { ...order, answer });
      this.#output.insertAdjacentHTML("beforeend", html ?? "");
      this.#output.firstElementChild?.scrollIntoView({ block: "nearest" });
    } finally {
      Trial.isBusy = false;
      this.form.ariaBusy = "false";
      this.form.dispatchEvent(new Event("answered", { bubbles: true }));
    }
  }

  /** Not after an earlier call, unless that one left a step to take or a mistake to correct. */
  async #isAtTheForm() {
    const { isCalled, page } = this.#live;
    return !isCalled || (this.#mayGoOn && !!page && !!(await toolNamed(page, this.tool)));
  }

  async #bringBackTheForm() {
    const live = this.#live;
    await live.open(this.target);
    if (live.page) await toolNamed(live.page, this.tool, SECONDS_TO_REGISTER);
    await this.update();
  }

  /** @param {{ tool: string, input: Json, consent: boolean }} order */
  async #callLive(order) {
    const live = this.#live;
    this.#cancelling = new AbortController();
    const say = this.#say.bind(this);
    const call = await callLive(live, { ...order, signal: this.#cancelling.signal, say });
    const outcome = call.output?.outcome;
    this.#mayGoOn = ["continue", "error"].includes(outcome);
    const label = outcome == "continue" ? "Send the next step" : "Send again";
    this.#send.textContent = outcome && outcome != "error" ? label : "Send for real";
    return call;
  }

  /** @param {string} words */
  #say(words, isWaiting = false) {
    const cancel = element("button", { type: "button", className: "quiet" }, "Cancel");
    cancel.addEventListener("click", () => this.#cancelling.abort());
    const className = isWaiting ? "notice warning" : "working";
    this.#output.replaceChildren(element("p", { className }, words, " ", isWaiting && cancel));
  }

  /** @param {Json} call */
  #show({ status, output, error, requests = [], ticked = [] }) {
    /** @type {(text: string, className?: string) => HTMLElement} */
    const line = (text, className = "soft") => element("p", { className }, text);
    const parts = [];
    if (status == "Blocked") {
      const sent = requests.map((/** @type {Json} */ each) =>
        `${each.method} ${each.url}\n${each.body ?? ""}`.trim(),
      );
      parts.push(line("Nothing was sent. The form would send this:", "notice"));
      parts.push(element("pre", { tabIndex: 0 }, sent.join("\n\n")));
    } else if (error) parts.push(line(error, "notice error"));
    else if (status == "Unanswered") parts.push(line("The agent gets no answer.", "notice error"));
    else parts.push(showAnswer(output));
    if (Array.isArray(output) && !output.length)
      parts.push(line('The agent learns nothing; set mode = "auto".'));
    const telling = requests.filter(
      (/** @type {Json} */ { method, status }) => status >= (method == "GET" ? 400 : 200),
    );
    for (const { method, url, status } of telling.slice(-3))
      parts.push(line(`The site's status was ${status}, for ${method} ${url}`));
    if (ticked.length) parts.push(line(`Ticked as the visitor: ${ticked.join("; ")}`));
    this.#output.replaceChildren(...parts);
  }
}

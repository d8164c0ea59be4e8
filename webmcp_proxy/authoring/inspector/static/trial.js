// Trying one tool. It outlasts its card, so that a saved config wipes neither input nor answer.

import { Boxes } from "./boxes.js";
import { canCutOff, isCutOff } from "./cutting_off.js";
import { element, until } from "./dom.js";
import { explain } from "./explaining.js";
import { askWhetherItWorked, shownMarks } from "./lesson.js";
import { callForReal, callWithoutSending } from "./live_call.js";
import { readablePage, SECONDS_TO_REGISTER, toolNamed } from "./model_context.js";
import { sampleQuery } from "./samples.js";
import { ask } from "./server.js";
import { fieldsFor, showAnswer } from "./tryout.js";

/** @typedef {import("./dom.js").Json} Json */

const MODES_OF_OUR_SCRIPT = ["auto", "script", "draft"];
const ENDINGS = ["sent", "success", "pending", "unknown", "error"];
const NOT_LOADED_AGAIN =
  "Nothing was sent. This page came of a form or of a link that acts, so it is not loaded again. " +
  "Open the form's own page, and try there.";

export class Trial {
  mode = "";
  /** @type {Json | undefined} The tool's rule, as the browser script takes it. */
  rule;
  /** The address of the page that shows the form, or else empty if it may not be loaded again. */
  address = "";
  /** The page that the last call ended on. Empty until there is an answer. */
  endedAt = "";

  #live;
  #schema = "";
  #fields = fieldsFor();
  #boxes = new Boxes();
  /** @type {Json} */
  #typed = {};
  #mayGoOn = false;
  #isRead = false;
  #cancelling = new AbortController();
  #send = element("button", { name: "send" }, "Send for real");
  #output = element("div", { className: "output", role: "status" });

  /**
   * @param {import("./live_page.js").LivePage} live
   * @param {string} target the page of the form, which may be in a frame
   * @param {string} tool
   */
  constructor(live, target, tool) {
    this.#live = live;
    this.target = target;
    this.tool = tool;
    // The first button is the one that Enter presses.
    const blocked = element("button", { className: "quiet" }, "Try without sending");
    const buttons = element("div", { className: "actions" }, blocked, this.#send);
    const parts = [this.#fields.element, this.#boxes.element, buttons, this.#output];
    /** @type {HTMLFormElement} */
    this.form = element("form", { className: "trial" }, ...parts);
    this.form.addEventListener("input", ({ target }) => {
      const name = /** @type {HTMLElement} */ (target).dataset.parameter;
      if (name !== undefined) this.#typed[name] = this.#fields.read()[name];
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!live.isBusy) this.#run(event.submitter == this.#send);
    });
  }

  /**
   * Show fields for the tool as the page now has it, or else as the card has it.
   * @param {Json} [schemaOfCard]
   */
  async update(schemaOfCard) {
    const page = this.#live.pageAt(this.target);
    const real = page && (await toolNamed(page, this.tool));
    const explanation = page && this.#explanation(page);
    if (page && explanation?.root) this.#boxes.show(page, explanation);
    if (this.mode == "draft") this.#send.textContent = "Fill in the page";
    const schema = real?.inputSchema ?? (this.#schema && this.#isLive ? undefined : schemaOfCard);
    if (!schema) return;
    const text = JSON.stringify(schema, null, 2);
    this.form.closest("article")?.querySelector(".schema")?.replaceChildren(text);
    const isRead = real ? !!real.annotations?.readOnlyHint : this.#isRead;
    if (text == this.#schema && isRead == this.#isRead) return;
    this.#isRead = isRead;
    this.#schema = text;
    const old = this.#fields.element;
    const query = isRead && page ? sampleQuery(schema, page) : {};
    this.#fields = fieldsFor(schema, { ...query, ...this.#typed });
    old.replaceWith(this.#fields.element);
  }

  get #isLive() {
    return MODES_OF_OUR_SCRIPT.includes(this.mode) && !!this.#live.page;
  }

  /** @param {Document} page */
  #explanation(page) {
    return this.rule && page.defaultView ? explain(page, this.rule) : {};
  }

  /** @param {boolean} sends */
  async #run(sends) {
    const live = this.#live;
    live.isBusy = true;
    this.form.ariaBusy = "true";
    this.#say(sends ? "Calling the tool…" : "Calling the tool, with the network cut off…");
    try {
      if (this.#isLive && (sends || canCutOff)) await this.#runInThePage(sends);
      else await this.#runInOurChromium(sends);
      this.endedAt = live.target;
      this.#output.scrollIntoView({ block: "nearest" });
    } finally {
      live.isBusy = false;
      this.form.ariaBusy = "false";
      this.#announce();
    }
  }

  #announce() {
    this.form.dispatchEvent(new Event("answered", { bubbles: true }));
  }

  /** @param {boolean} sends */
  async #runInOurChromium(sends) {
    const isLoaded = !sends && !this.#live.isCalled;
    if (!isLoaded && !this.address) return this.#show({ error: NOT_LOADED_AGAIN });
    const consent = !this.#boxes.element.querySelector("input:not(:checked)");
    const order = { tool: this.tool, input: this.#fields.read(), consent, send: sends, isLoaded };
    this.#show(await ask("call", this.target, order));
  }

  /** @param {boolean} sends */
  async #runInThePage(sends) {
    const live = this.#live;
    if (!(await this.#isAtTheForm(sends))) {
      if (!this.address) return this.#show({ error: NOT_LOADED_AGAIN });
      await live.open(this.address);
    }
    const page = await until(async () => {
      const found = live.pageAt(this.target);
      return found && (await toolNamed(found, this.tool)) && found;
    }, SECONDS_TO_REGISTER);
    if (!page) return this.#show({ error: `The page does not offer ${this.tool} now.` });
    await this.update();
    live.isCalled = true;
    this.#cancelling = new AbortController();
    const view = /** @type {Window} */ (page.defaultView);
    const explanation = this.#explanation(page);
    const order = {
      tool: this.tool,
      input: this.#fields.read(),
      pressesItself: !explanation.root || explanation.pressedBy == "script",
      tickBoxes: () => this.#boxes.applyTo(page, this.#explanation(page)),
      signal: this.#cancelling.signal,
      say: this.#say.bind(this),
    };
    const marksBefore = shownMarks(page);
    const call = sends
      ? await callForReal(live, page, order, this.#isRead)
      : await callWithoutSending(live, page, order);
    this.#show(call);
    this.#prepareTheNextCall(call, sends);
    if (sends && !this.#isRead && hasReachedTheSite(call)) {
      const facts = {
        input: order.input,
        answer: { ...call.output, tool: this.tool },
        marksBefore,
      };
      this.#announce(); // A notice then shortens the frame, which must come before it is scrolled.
      this.#output.append(askWhetherItWorked(this.target, readablePage(view), facts));
    }
  }

  /**
   * @param {Json} call
   * @param {boolean} sends
   */
  #prepareTheNextCall({ output, blocked }, sends) {
    const live = this.#live;
    const outcome = output?.outcome;
    this.#mayGoOn = ["continue", "error"].includes(outcome);
    for (const page of live.pages) live.usedPages.add(page);
    if (outcome == "continue") live.follow();
    if (blocked && this.address) live.open(this.address);
    const label = outcome == "continue" ? "Send the next step" : "Send again";
    this.#send.textContent = sends && outcome && outcome != "error" ? label : "Send for real";
  }

  /**
   * False after an earlier call, unless that one left a step to take or a mistake to correct.
   * @param {boolean} sends
   */
  async #isAtTheForm(sends) {
    const page = this.#live.pageAt(this.target);
    if (!page || (sends && isCutOff(page))) return false;
    if (!this.#live.usedPages.has(page)) return true;
    return this.#mayGoOn && !!(await toolNamed(page, this.tool));
  }

  /** @param {string} words */
  #say(words, isWaiting = false) {
    if (this.#output.firstChild?.firstChild?.textContent == words) return;
    const cancel = element("button", { type: "button", className: "quiet" }, "Cancel");
    cancel.addEventListener("click", () => this.#cancelling.abort());
    const className = isWaiting ? "notice warning" : "working";
    this.#output.replaceChildren(element("p", { className }, words, " ", isWaiting && cancel));
    this.#output.scrollIntoView({ block: "nearest" });
  }

  /** @param {Json} call */
  #show({ status, first, output, error, blocked, requests = [] }) {
    /** @type {(text: string, className?: string) => HTMLElement} */
    const line = (text, className = "soft") => element("p", { className }, text);
    const parts = [];
    if (first?.outcome == "waiting") {
      const summary = element("summary", {}, "First, the agent was told “waiting”");
      parts.push(element("details", { className: "first" }, summary, showAnswer(first)));
    }
    if (blocked) {
      parts.push(line("Nothing was sent. The form would send this:", "notice"));
      parts.push(element("pre", { tabIndex: 0 }, blocked.join("\n\n")));
    } else if (error) parts.push(line(error, "notice error"));
    else if (status == "Unanswered") parts.push(line("The agent gets no answer.", "notice error"));
    else parts.push(showAnswer(output));
    if (Array.isArray(output) && !output.length)
      parts.push(line('The agent learns nothing; set mode = "auto".'));
    for (const { method, url, status } of requests.filter(isTelling).slice(-3))
      parts.push(line(`The site's status was ${status}, for ${method} ${url}`));
    this.#output.replaceChildren(...parts);
  }
}

/** @type {(request: Json) => boolean} */
const isTelling = ({ method, status }) => status >= (method == "GET" ? 400 : 200);

/**
 * False if the call failed before anything left the page, so that there is nothing to teach.
 * @type {(call: Json) => boolean}
 */
const hasReachedTheSite = ({ output, requests = [] }) =>
  ENDINGS.includes(output?.outcome) && (output.outcome != "error" || requests.some(isTelling));

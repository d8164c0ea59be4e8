// The panels that stand in for an AI agent. They are no part of the site: they see only what an
// agent sees, the tools in document.modelContext. Each has a shadow root, so that its words are
// not taken for the page's.

const SHARED = "/_webmcp/inspector/static/tryout";
const LAST_CALL = "demo-last-call";

const isNative = "modelContext" in document;
const tryout = await import(`${SHARED}.js`).catch(() => null);

/** Without WebMCP, nobody reads a form's attributes. This does so for those stamped by hand. */
function offerAsTheBrowserWould(form) {
  const fields = [...form.querySelectorAll("[name]")];
  const about = (field) => ({
    type: "string",
    description: field.getAttribute("toolparamdescription") ?? field.labels[0].innerText.trim(),
  });
  const execute = (input, { signal }) =>
    new Promise((respondWith, reject) => {
      for (const field of fields) field.value = input[field.name] ?? field.value;
      const mark = (event) => Object.assign(event, { agentInvoked: true, respondWith });
      form.addEventListener("submit", mark, { capture: true, once: true, signal });
      form.querySelector("button").focus();
      signal.addEventListener("abort", () => reject(signal.reason));
    });
  document.modelContext.registerTool({
    name: form.getAttribute("toolname"),
    description: form.getAttribute("tooldescription"),
    inputSchema: {
      properties: Object.fromEntries(fields.map((field) => [field.name, about(field)])),
      required: fields.filter((field) => field.required).map((field) => field.name),
    },
    execute,
  });
}

class AgentPanel extends HTMLElement {
  #name = this.dataset.tool;
  #form = this.closest(".example").querySelector("form");
  #schema;
  #fields;
  #running;

  connectedCallback() {
    const { element } = tryout;
    const sheet = (href) => element("link", { rel: "stylesheet", href });
    this.about = element("p", { className: "about" });
    this.inputs = element("div");
    this.button = element("button", { disabled: true }, `Call ${this.#name}`);
    this.status = element("p", { className: "status", role: "status" });
    this.answer = element("div", { ariaLive: "polite" });
    this.button.onclick = (event) => event.detail > 1 || this.#callOrCancel();
    this.inputs.onkeydown = ({ key, target }) =>
      key == "Enter" && target.matches("input") && !this.#running && this.button.click();
    this.attachShadow({ mode: "open" }).append(
      sheet(`${SHARED}.css`),
      sheet("/static/agent.css"),
      element("h3", {}, "You, as the agent"),
      this.about,
      this.inputs,
      element("div", { className: "actions" }, this.button, this.status),
      this.answer,
    );
    this.hidden = this.#name == "form_result";
    document.modelContext.addEventListener("toolchange", () => this.#showTool());
    this.#showTool();
    this.#resume();
  }

  async #showTool() {
    const tool = await tryout.toolNamed(document, this.#name);
    this.button.disabled = !tool && !this.#running;
    // A form with steps has other parameters at each.
    if (!tool || this.#schema == (this.#schema = JSON.stringify(tool.inputSchema))) return;
    this.about.textContent = tool.description;
    this.#fields = tryout.fieldsFor(tool.inputSchema, JSON.parse(this.dataset.input));
    this.inputs.replaceChildren(this.#fields.element);
  }

  async #callOrCancel() {
    if (this.#running) return this.#running.abort();
    const { signal } = (this.#running = new AbortController());
    this.answer.replaceChildren();
    this.button.textContent = "Cancel";
    this.status.textContent = "Calling…";
    this.#form?.scrollIntoView({ block: "nearest" });
    const watching = setInterval(() => this.#sayIfWaiting(), 100);
    remember({ name: this.#name });
    try {
      const answer = await tryout.callTool(document, this.#name, this.#fields.read(), signal);
      remember({ name: this.#name, answer });
      this.#show(answer);
      this.status.textContent = answer?.isError ? "" : this.dataset.hint;
    } catch (error) {
      remember(null);
      this.status.textContent = signal.aborted ? "Cancelled." : error.message;
    }
    clearInterval(watching);
    this.#running = undefined;
    this.button.textContent = `Call ${this.#name}`;
  }

  #sayIfWaiting() {
    const isWaiting = this.#form?.matches("[data-webmcp-waiting], [toolname]:not([aria-busy])");
    const text = isWaiting ? "Filled in. Check the form, and send it yourself." : "Calling…";
    if (this.status.textContent != text) this.status.textContent = text;
  }

  /** A call may have led to this page. An agent would still have its answer, or ask for it. */
  async #resume() {
    if (!lastCall) return;
    const { name, answer } = lastCall;
    if (this.#name == "form_result" || (this.#name == name && name == "search")) {
      if (answer && answer.outcome != "loading") return this.hidden || this.#show(answer);
      if (!(await tryout.toolNamed(document, "form_result", 10))) return;
      this.hidden = false;
      this.#show(await tryout.callTool(document, "form_result", {}));
      this.status.textContent = `The page changed, so the agent asked what came of ${name}.`;
    }
  }

  #show(answer) {
    const shown = tryout.showAnswer(answer);
    // The proxy's own tools wrap their JSON in text, which is hard on a person.
    const data = answer?.content && JSON.parse(answer.content[0].text);
    if (data) {
      const text = JSON.stringify(data.data ?? data.error, null, 2);
      shown.lastChild.before(tryout.element("pre", {}, text));
    }
    this.answer.replaceChildren(shown);
    shown.scrollIntoView({ block: "nearest" });
  }
}

const remember = (call) => sessionStorage.setItem(LAST_CALL, JSON.stringify(call));
const lastCall = JSON.parse(sessionStorage.getItem(LAST_CALL));
remember(null);

if (tryout) {
  tryout.modelContextOf(document);
  if (!isNative) document.querySelectorAll("#contact-alt").forEach(offerAsTheBrowserWould);
  customElements.define("agent-panel", AgentPanel);
} else {
  document.documentElement.classList.add("unproxied");
}

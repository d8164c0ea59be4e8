// The panels that stand in for an AI agent. They are no part of the site: they see only what an
// agent sees, the tools in document.modelContext.

const SHARED = "/_webmcp/inspector/static";
const LAST_CALL = "demo-last-call";
const SENT_BY_THE_PERSON = "You, as the person, pressed the button.";
const SENT_AS_A_DRAFT = `${SENT_BY_THE_PERSON} A draft tells the agent no more.`;

const isNative = "modelContext" in document;
// Without the proxy, these files are not there.
const modules = ["dom", "model_context", "tryout"].map((name) => import(`${SHARED}/${name}.js`));
const [dom, host, tryout] = await Promise.all(modules).catch(() => []);

/** Ends the following of the tab's last call, since form_result tells only of the newest. */
let following = new AbortController();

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
      form.querySelector("button").focus();
      const mark = (event) => Object.assign(event, { agentInvoked: true, respondWith });
      form.addEventListener("submit", mark, { capture: true, once: true, signal });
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
  #isCalling = false;

  connectedCallback() {
    const { element } = dom;
    const sheet = (href) => element("link", { rel: "stylesheet", href });
    this.about = element("p", { className: "about" });
    this.inputs = element("div");
    this.button = element("button", { disabled: true }, `Call ${this.#name}`);
    this.status = element("p", { className: "status", role: "status" });
    this.story = element("ol", { className: "story", ariaLive: "polite" });
    this.button.addEventListener("click", ({ detail }) => detail > 1 || this.#call());
    this.inputs.addEventListener("keydown", (event) => {
      if (event.key != "Enter" || !event.target.matches("input")) return;
      event.preventDefault(); // A call may move the focus to a button, which this key would press.
      if (!event.repeat && !event.isComposing) this.#call();
    });
    this.attachShadow({ mode: "open" }).append(
      sheet(`${SHARED}/tryout.css`),
      sheet("/static/agent.css"),
      element("h3", {}, "You, as the agent"),
      this.about,
      this.inputs,
      element("div", { className: "actions" }, this.button, this.status),
      this.story,
    );
    this.hidden = this.#name == host.RESULT_TOOL;
    this.button.hidden = this.hidden;
    document.modelContext.addEventListener("toolchange", () => this.#showTool());
    this.#showTool();
    this.#resume();
  }

  async #showTool() {
    const tool = await host.toolNamed(document, this.#name);
    // A form with steps has other parameters at each.
    const schema = JSON.stringify(tool?.inputSchema);
    if (!tool || schema == this.#schema) return;
    const hadFocus = this.inputs.matches(":focus-within");
    this.#schema = schema;
    this.about.textContent = tool.description;
    this.#fields = tryout.fieldsFor(tool.inputSchema, JSON.parse(this.dataset.input));
    this.inputs.replaceChildren(this.#fields.element);
    this.button.disabled = false;
    if (hadFocus) this.inputs.querySelector("[data-parameter]")?.focus();
  }

  async #call() {
    if (this.#isCalling) return;
    following.abort();
    const { signal } = (following = new AbortController());
    const [name, focused] = [this.#name, this.shadowRoot.activeElement];
    // The browser itself keeps the call of a form with attributes open until the person sends it.
    const staysOpen = this.#form?.id == "contact-alt";
    this.#isCalling = !staysOpen;
    this.story.replaceChildren();
    this.status.textContent = staysOpen ? "" : "Calling…";
    this.#form?.scrollIntoView({ block: "nearest" });
    const turn = staysOpen && this.#askThePerson(signal);
    remember({ name });
    try {
      const first = await host.callTool(document, name, this.#fields.read(), signal);
      remember({ name, first });
      if (turn) turn.textContent = SENT_BY_THE_PERSON;
      this.#tell(`${name} answers:`, first);
      this.#isCalling = false;
      if (first?.outcome != "waiting" && !staysOpen) this.#refocus(focused);
      if (host.isUnderWay(first)) await this.#follow(first, signal);
      // Only the hits of a search are shown again on the next page.
      if (name != "search" || first.outcome != "success") remember(null);
      if (isDraft(first)) {
        this.#askThePerson(signal);
        this.#form.addEventListener("submit", () => remember({ name, first }), { signal });
      }
    } catch (error) {
      this.#isCalling = false;
      if (!signal.aborted) this.status.textContent = error.message;
    }
  }

  /** An agent would ask once, when the person says that they are done. This keeps asking. */
  async #follow(first, signal) {
    const turn = first.outcome == "waiting" && this.#askThePerson(signal);
    const answer = await host.finalAnswer(window, signal);
    if (turn) turn.textContent = answer.outcome == "unknown" ? "You went on." : SENT_BY_THE_PERSON;
    this.#tell(`${host.RESULT_TOOL} answers:`, answer);
  }

  #askThePerson(signal) {
    const words = "Your turn, as the person: check the form, and send it yourself.";
    const turn = dom.element("li", { className: "person" }, words);
    this.story.append(turn);
    signal.addEventListener("abort", () => turn.textContent == words && turn.remove());
    return turn;
  }

  #refocus(focused) {
    const again = focused?.isConnected ? focused : this.button;
    again.focus({ preventScroll: true });
  }

  /** A call may have led to this page. An agent would still have its answer, or ask for it. */
  async #resume() {
    const isForThisPanel = this.hidden || (this.#name == lastCall?.name && this.#name == "search");
    if (!lastCall || !isForThisPanel) return;
    const { name, first } = lastCall;
    const isOpen = !first || host.isUnderWay(first);
    if (!isOpen && !isDraft(first) && (this.hidden || !this.#isSearchOf(first))) return;
    this.hidden = false;
    if (first) this.#tell(`${name} answers:`, first);
    if (isDraft(first)) this.#askThePerson(following.signal).textContent = SENT_AS_A_DRAFT;
    if (isOpen) await this.#follow(first ?? {}, following.signal).catch(() => {});
    await dom.until(() => !this.button.disabled, 2);
    if (document.activeElement == document.body) this.#refocus();
  }

  /** False if the person has searched for something else since. */
  #isSearchOf({ url }) {
    return !url || new URL(url, location.href).href == location.href;
  }

  #tell(words, answer) {
    const { element } = dom;
    const shown = tryout.showAnswer(answer);
    // The proxy's own tools wrap their JSON in text, which is hard on a person.
    const wrapped = answer?.content && JSON.parse(answer.content[0].text);
    const data = wrapped ? (wrapped.data ?? wrapped.error) : this.#name == "site_forms" && answer;
    if (data) shown.lastChild.before(element("pre", {}, JSON.stringify(data, null, 2)));
    this.story.append(element("li", {}, element("code", {}, words), shown));
    this.status.textContent = answer?.outcome == "success" ? this.dataset.hint : "";
    // While the form waits, it is the form that the person must see.
    if (answer?.outcome != "waiting") shown.scrollIntoView({ block: "nearest" });
  }
}

const isDraft = (answer) => answer?.submitted === false;
const remember = (call) => sessionStorage.setItem(LAST_CALL, JSON.stringify(call));
const lastCall = JSON.parse(sessionStorage.getItem(LAST_CALL));
remember(null);

if (host) {
  host.modelContextOf(document);
  if (!isNative) document.querySelectorAll("#contact-alt").forEach(offerAsTheBrowserWould);
  customElements.define("agent-panel", AgentPanel);
} else {
  document.documentElement.classList.add("unproxied");
}

// Copying a rule, trying a call, and refreshing when the config is saved.

const { base, version, page } = document.body.dataset;
let runningCalls = 0;

/** @type {(selector: string) => any[]} */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @type {(tag: string, text: string) => HTMLElement} */
const element = (tag, text) =>
  Object.assign(
    document.createElement(tag),
    { textContent: text },
    tag == "pre" && { tabIndex: 0 },
  );

for (const button of all("[data-copy]")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(`\n${all("#" + button.dataset.copy)[0].textContent}`);
    button.textContent = "Copied";
  });
}

/** @type {(order: object) => Promise<HTMLElement[]>} */
const call = async (order) => {
  try {
    const response = await fetch(`${base}/call`, { method: "POST", body: JSON.stringify(order) });
    const { error, call, notes } = await response.json();
    if (error) return [element("p", error)];
    return [element("p", notes.join(" ")), element("pre", JSON.stringify(call, null, 2))];
  } catch {
    return [element("p", "webmcp-proxy did not answer. Is it still running?")];
  }
};

for (const form of all("form[data-tool]")) {
  form.addEventListener("submit", async (/** @type {any} */ event) => {
    event.preventDefault();
    if (form.ariaBusy == "true") return;
    const output = form.querySelector("output");
    const send = event.submitter?.name == "send";
    form.ariaBusy = "true";
    runningCalls++;
    output.replaceChildren(element("p", "Calling it in Chromium…"));
    const answer = await call({ page, tool: form.dataset.tool, input: form.input.value, send });
    output.replaceChildren(...answer);
    runningCalls--;
    form.ariaBusy = "false";
  });
}

// What the person typed, opened and focused outlasts a refresh.
const keep = () => {
  const edited = all("textarea").filter((area) => area.value != area.defaultValue);
  const state = {
    inputs: edited.map((area) => [area.form.dataset.tool, area.value]),
    open: all("details[open]").map(({ id }) => id),
    focus: document.activeElement?.id,
  };
  sessionStorage.setItem(`${base}${page}`, JSON.stringify(state));
};

const restore = () => {
  const state = JSON.parse(sessionStorage.getItem(`${base}${page}`) ?? "null");
  sessionStorage.removeItem(`${base}${page}`);
  if (!state) return;
  const inputs = new Map(state.inputs);
  for (const area of all("textarea")) area.value = inputs.get(area.form.dataset.tool) ?? area.value;
  for (const details of all("details")) details.open = state.open.includes(details.id);
  document.getElementById(state.focus)?.focus();
};

const refreshIfSaved = async () => {
  const current = await fetch(`${base}/version`)
    .then((response) => response.json())
    .catch(() => version);
  if (current == version || runningCalls) return setTimeout(refreshIfSaved, 500);
  keep();
  location.reload();
};

restore();
refreshIfSaved();

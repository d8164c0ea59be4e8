// Trying a tool in any browser: a stand-in for WebMCP, fields made from a schema, and the answer
// in words. The inspector and the demo share this file.

/** @typedef {Record<string, any>} Json */
/** @typedef {{ name: string, description: string, inputSchema?: Json, annotations?: Json }} Tool */

/**
 * An element. Strings among the children stay text.
 * @type {(tag: string, properties?: Json, ...children: (Node | string | false | null | undefined)[]) => any}
 */
export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
};

/** As much of `document.modelContext` as a page needs to offer tools, and we to call them. */
class StandIn extends EventTarget {
  /** @type {Map<string, Json>} */
  #tools = new Map();

  /** @type {(tool: Json, options?: { signal?: AbortSignal }) => Promise<void>} */
  async registerTool(tool, { signal } = {}) {
    signal?.throwIfAborted();
    if (this.#tools.has(tool.name)) throw new DOMException("Duplicate name", "InvalidStateError");
    const announce = () => queueMicrotask(() => this.dispatchEvent(new Event("toolchange")));
    this.#tools.set(tool.name, tool);
    signal?.addEventListener("abort", () => {
      this.#tools.delete(tool.name);
      announce();
    });
    announce();
  }

  async getTools() {
    return [...this.#tools.values()];
  }

  /** @type {(tool: Json, input: Json, options?: { signal?: AbortSignal }) => Promise<string>} */
  async executeTool(tool, input, { signal = new AbortController().signal } = {}) {
    const answer = await tool.execute(input, { signal });
    return typeof answer == "string" ? answer : JSON.stringify(answer);
  }
}

/**
 * The browser's own WebMCP, or else our stand-in, which this puts in its place.
 * @type {(page: Document & { modelContext?: any }) => StandIn}
 */
export const modelContextOf = (page) => (page.modelContext ??= new StandIn());

/**
 * The page's own tools, without those of its frames.
 * @type {(page: Document) => Promise<Tool[]>}
 */
export const toolsOf = async (page) => {
  const view = page.defaultView;
  const tools = await modelContextOf(page).getTools();
  // Chrome 160 renames `window` to `source`.
  return /** @type {Tool[]} */ (
    tools.filter((tool) => (tool.source ?? tool.window ?? view) == view)
  );
};

/**
 * A tool, if it is there or comes within so many seconds.
 * @type {(page: Document, name: string, seconds?: number) => Promise<Tool | undefined>}
 */
export const toolNamed = async (page, name, seconds = 0) => {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const tool = (await toolsOf(page)).find((each) => each.name == name);
    if (tool || !page.defaultView || performance.now() >= deadline) return tool;
    await new Promise((resume) => setTimeout(resume, 50));
  }
};

/** @type {(page: Document, name: string, input: Json, signal?: AbortSignal) => Promise<any>} */
export const callTool = async (page, name, input, signal) => {
  const tool = await toolNamed(page, name);
  if (!tool) throw new Error(`The page has no tool named ${name}.`);
  const text = await modelContextOf(page).executeTool(tool, input, { signal });
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
};

const LONG_TEXT = /message|comment|details|review|question|body|nachricht|mensaje/i;
/** @type {[RegExp, string][]} */
const SAMPLES = [
  [/e-?mail|courriel|correo/i, "visitor@example.org"],
  [/\b(uri|url|website)\b/i, "https://example.org/"],
  [/\bpath\b/i, "/"],
  [/phone|\btel|mobile/i, "+12025550143"],
  [/\bzip|post(al)?.?code/i, "10001"],
  [LONG_TEXT, "This is a test of the form. Please ignore it."],
];

/** @type {(name: string, schema: Json) => string} */
const wordsOf = (name, schema) => `${schema.format ?? ""} ${name} ${schema.description ?? ""}`;

/**
 * Text that fits a simple pattern: its first alternative, each part as often as it must be.
 * @type {(pattern: string) => string}
 */
const textFitting = (pattern) => {
  const ascii = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
  const flat = pattern.replace(/\|[^()]*/g, "").replace(/^\^|\$$|(?<!\\)(\((\?:)?|\)[?*+]?)/g, "");
  const parts = flat.matchAll(/(\[(?:\\.|[^\]])*\]|\\.|.)(?:\{(\d+)(?:,\d*)?\}|([?*])|\+)?/g);
  return Array.from(parts, ([, part, count, optional]) => {
    const fitting = ["1", "A", "a", ...ascii].find((each) => new RegExp(part).test(each));
    return (fitting ?? "").repeat(optional ? 0 : Number(count ?? 1));
  }).join("");
};

/** @type {(name: string, schema: Json) => string} */
const sampleText = (name, schema) => {
  const day = new Date();
  day.setDate(day.getDate() + 7 + ((10 - day.getDay()) % 7)); // A Wednesday, when most are open.
  const date = day.toLocaleDateString("sv");
  const dates = [date, `${date}T10:00`, "10:00", date.slice(0, 7), `${date.slice(0, 4)}-W50`];
  const known = { date, time: "10:00", "date-time": dates[1], month: dates[3], week: dates[4] };
  const byWords = SAMPLES.find(([words]) => words.test(wordsOf(name, schema)))?.[1] ?? "Test";
  const text = /** @type {Json} */ (known)[schema.format] ?? byWords;
  const sized = text.padEnd(schema.minLength ?? 0, "x").slice(0, schema.maxLength);
  // Chromium gives a pattern as the format of times.
  const pattern = schema.pattern ?? (schema.format?.startsWith("^") ? schema.format : "");
  try {
    const whole = new RegExp(`^(?:${pattern || ".*"})$`);
    return [sized, ...dates].find((each) => whole.test(each)) ?? textFitting(pattern);
  } catch {
    return sized;
  }
};

/** @type {(name: string, schema: Json) => unknown} */
const sampleOf = (name, schema) => {
  if (schema.default !== undefined) return schema.default;
  if (schema.enum) return schema.enum.find(Boolean);
  if (schema.type == "array") return [sampleOf(name, schema.items ?? {})];
  if (schema.type == "boolean") return true;
  if (schema.type == "string") return sampleText(name, schema);
  return Math.min(Math.max(1, schema.minimum ?? 1), schema.maximum ?? Infinity);
};

/**
 * A control, and how to read it. Left empty, it reads as undefined.
 * @type {(name: string, schema: Json, value: any) => [HTMLElement, () => unknown]}
 */
const controlFor = (name, schema, value) => {
  const multiple = schema.type == "array";
  const one = multiple ? (schema.items ?? {}) : schema;
  if (one.enum) {
    /** @type {any[]} */
    const choices = [...(multiple ? [] : [undefined]), ...one.enum.filter(String)];
    const options = choices.map((choice) => {
      const title = one.anyOf?.find((/** @type {Json} */ each) => each.const == choice)?.title;
      const selected = [value].flat().includes(choice);
      return element("option", { selected }, title?.trim() || String(choice ?? ""));
    });
    const chosen = () => choices.filter((_, index) => options[index].selected);
    const read = () => (multiple && chosen().length ? chosen() : chosen()[0]);
    return [element("select", { multiple }, ...options), read];
  }
  if (schema.type == "boolean") {
    const box = element("input", { type: "checkbox", checked: value === true });
    return [box, () => box.checked || undefined];
  }
  const isNumber = ["number", "integer"].includes(one.type);
  const isLong = multiple || (!isNumber && !schema.format && LONG_TEXT.test(wordsOf(name, schema)));
  const control = isLong
    ? element("textarea", { rows: 2, placeholder: multiple ? "One on each line" : "" })
    : element("input", isNumber ? { type: "number", step: "any" } : {});
  control.value = [value ?? []].flat().join("\n");
  const typed = (/** @type {string} */ text) => (isNumber ? Number(text) : text);
  const read = () => (multiple ? control.value.split("\n").map(typed) : typed(control.value));
  return [control, () => (control.value ? read() : undefined)];
};

/**
 * A field for each parameter. `values` come first, then samples for those that a form needs.
 * @type {(schema?: Json, values?: Json) => { element: HTMLElement, read: () => Json }}
 */
export const fieldsFor = (schema = {}, values = {}) => {
  const required = schema.required ?? [];
  const fields = Object.entries(schema.properties ?? {}).map(([name, about]) => {
    const isRequired = required.includes(name);
    const isLikelyNeeded = required.length ? LONG_TEXT.test(wordsOf(name, about)) : true;
    const isWanted = isRequired || (isLikelyNeeded && about.type == "string");
    const sample = isWanted ? sampleOf(name, about) : undefined;
    const value = Object.hasOwn(values, name) ? values[name] : sample;
    const [control, read] = controlFor(name, about, value);
    control.dataset.parameter = name;
    const hint = element("small", {}, element("code", {}, name), isRequired && ", required");
    const words = element("span", {}, about.description || name, " ", hint);
    return { name, read, label: element("label", {}, words, control) };
  });
  return {
    element: element("div", { className: "tryout-fields" }, ...fields.map(({ label }) => label)),
    read: () =>
      Object.fromEntries(
        fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined),
      ),
  };
};

/** @type {Record<string, string>} */
const OUTCOMES = {
  success: "It worked, and the site said so.",
  pending: "The site accepted it, but it is not done yet.",
  sent: "The site received it, and showed no refusal.",
  continue: "This step was accepted. The form has another.",
  loading: "The form is on its way, and the page is changing.",
  error: "It was refused, or not sent. An agent may correct it and call again.",
  unknown: "It may have been sent. An agent is told not to send it again.",
  drafted: "The form is filled in. Sending it is up to the visitor.",
  answered: "The tool answered.",
};

/**
 * An answer in words, and exactly as the agent gets it.
 * @type {(answer: any) => HTMLElement}
 */
export const showAnswer = (answer) => {
  // In mode attributes, it is the next page's JSON-LD.
  const said = (Array.isArray(answer) ? answer.find((each) => each?.result)?.result : answer) ?? {};
  const unlabelled = said.isError ? "error" : said.submitted === false ? "drafted" : "answered";
  const outcome = Object.hasOwn(OUTCOMES, said.outcome) ? said.outcome : unlabelled;
  const reasons = Object.entries(said.fields ?? {}).map(([name, reason]) =>
    element("li", {}, element("code", {}, name), `: ${reason}`),
  );
  const items = (Array.isArray(said.items) ? said.items : []).map((/** @type {Json} */ item) =>
    element("li", {}, String(item.title ?? Object.values(item)[0] ?? "")),
  );
  const exact = element("pre", { tabIndex: 0 }, JSON.stringify(answer ?? null, null, 2));
  const shown = element(
    "div",
    { className: "tryout-answer" },
    element("p", {}, element("b", {}, outcome), " ", OUTCOMES[outcome]),
    said.message && element("blockquote", {}, String(said.message)),
    reasons.length > 0 && element("ul", {}, ...reasons),
    items.length > 0 && element("ol", {}, ...items),
    element("details", {}, element("summary", {}, "Exactly what the agent gets"), exact),
  );
  shown.dataset.outcome = outcome;
  return shown;
};

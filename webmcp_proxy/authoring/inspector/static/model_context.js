// Listing and calling a page's tools in any browser. The inspector and the demo share this file.

import { pause, until } from "./dom.js";

/** @typedef {import("./dom.js").Json} Json */
/** @typedef {{ name: string, description: string, inputSchema?: Json, annotations?: Json }} Tool */

export const RESULT_TOOL = "form_result";
export const SECONDS_TO_REGISTER = 6;
const ASK_EVERY_MS = 250;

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
const toolsOf = async (page) => {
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
export const toolNamed = (page, name, seconds = 0) =>
  until(async () => {
    const tools = await toolsOf(page).catch(() => []); // Chromium refuses for a page that has gone.
    return tools.find((each) => each.name == name);
  }, seconds);

/**
 * The tool's answer. A page that goes away never answers, so that counts as `loading`.
 * @type {(page: Document, name: string, input: Json, signal?: AbortSignal) => Promise<any>}
 */
export const callTool = async (page, name, input, signal) => {
  const tool = await toolNamed(page, name);
  if (!tool) throw new Error(`The page has no tool named ${name}.`);
  return new Promise((resume, reject) => {
    const gone = () => resume({ outcome: "loading" });
    page.defaultView?.addEventListener("pagehide", gone);
    modelContextOf(page)
      .executeTool(tool, input, { signal })
      .then((text) => resume(parsed(text)), reject)
      .finally(() => page.defaultView?.removeEventListener("pagehide", gone));
  });
};

/** @type {(text: string) => any} */
const parsed = (text) => {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
};

/** @type {(answer: any) => boolean} */
export const isUnderWay = (answer) => ["waiting", "loading"].includes(answer?.outcome);

/**
 * Ask form_result until the call has ended, on whichever page the window then shows.
 * @type {(view: Window, signal: AbortSignal, heard?: (answer: Json) => void) => Promise<Json>}
 */
export const finalAnswer = async (view, signal, heard) => {
  for (;;) {
    await pause(ASK_EVERY_MS);
    signal.throwIfAborted();
    const page = await until(() => pageWithResultTool(view), SECONDS_TO_REGISTER);
    if (!page) return { outcome: "unknown", message: `The next page offers no ${RESULT_TOOL}.` };
    const answer = await callTool(page, RESULT_TOOL, {}).catch(() => ({ outcome: "loading" }));
    signal.throwIfAborted();
    // For a moment it is unknown, while the person has emptied a field to write it anew.
    const isBeingEdited =
      answer.outcome == "unknown" && page.querySelector("[data-webmcp-waiting]");
    if (!isUnderWay(answer) && !isBeingEdited) return answer;
    heard?.(answer);
  }
};

/**
 * A frame of the site leaves that tool to the page around it.
 * @type {(view: Window) => Promise<Document | undefined>}
 */
const pageWithResultTool = async (view) => {
  const page = readablePage(view);
  if (page && (await toolNamed(page, RESULT_TOOL))) return page;
  return !view.parent || [view, view.parent].includes(window)
    ? undefined
    : pageWithResultTool(view.parent);
};

/**
 * Null if the window shows another site.
 * @type {(view: Window) => Document | null}
 */
export const readablePage = (view) => {
  try {
    return view.document;
  } catch {
    return null;
  }
};

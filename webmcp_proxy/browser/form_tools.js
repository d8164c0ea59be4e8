// The tools of the modes `script` and `draft`.

import { isShown } from "./common.js";
import { faultsOf, fieldsOf, fill, lostValues } from "./fields.js";
import { isRead, send } from "./sending.js";

/**
 * Gives the function to call with the rule's form, or with none, whenever the page changes.
 * @type {(rule: Rule) => (form?: HTMLFormElement) => void}
 */
export const formTool = (rule) => {
  const { name, description } = rule;
  const isDraft = rule.mode == "draft";
  const findFields = () => (state.form ? fieldsOf(state.form, rule) : new Map());
  /** @type {ToolState} */
  const state = { findFields, leftovers: new Map() };
  let registered = "";
  let registration = new AbortController();
  let isRunning = false;
  // A call that led to another page never ended, and the back button can bring this one back.
  addEventListener("pageshow", (event) => event.persisted && (isRunning = false));

  /** @type {(input: Json, signal: AbortSignal) => Promise<Json | string>} */
  const run = async (input, signal) => {
    const absence = () =>
      !state.form?.isConnected || (isDraft && !isShown(state.form)) || signal.aborted
        ? "The form is not shown."
        : "";
    const prepare = async (restored = {}) => {
      await fill(findFields, { ...restored, ...input }, input);
      return absence() || lostValues(findFields(), input);
    };
    const fault = absence() || faultsOf(findFields(), input);
    if (fault) return fault;
    if (!isDraft) return send(state, rule, input, signal, prepare);
    const filled = [...findFields().keys()].filter((name) => Object.hasOwn(input, name));
    return (await prepare()) || { submitted: false, filled };
  };

  /** @param {string} reason */
  const refusal = (reason) => ({
    tool: name,
    outcome: "error",
    message: "Nothing was sent. " + reason,
    ...(isDraft && { submitted: false, filled: [] }),
  });

  /** @type {(input: Json, options: {signal: AbortSignal}) => Promise<Json>} */
  const execute = async (input, { signal }) => {
    if (isRunning) return refusal("Another call is running.");
    isRunning = true;
    const answer = await run(input, signal).finally(() => (isRunning = false));
    setTimeout(register, 50);
    return typeof answer == "string" ? refusal(answer) : answer;
  };

  const register = () => {
    if (isRunning) return; // Unregistering would cancel the call.
    const { form } = state;
    const fields = [...findFields()];
    const reads = !!form && !isDraft && isRead(form, rule);
    const tool = form && {
      name,
      description,
      inputSchema: {
        type: "object",
        properties: Object.fromEntries(fields.map(([key, field]) => [key, field.schema])),
        required: fields.filter(([, field]) => field.required).map(([key]) => key),
        additionalProperties: false,
      },
      annotations: {
        readOnlyHint: reads,
        consequentialHint: !isDraft && !reads,
        untrustedContentHint: !!rule.results[0],
      },
    };
    if (registered == (registered = JSON.stringify(tool))) return;
    registration.abort();
    registration = new AbortController();
    // It is refused if the page has a tool of that name, which then holds.
    if (tool)
      document.modelContext.registerTool({ ...tool, execute }, registration).catch(() => {});
  };

  return (form) => {
    state.form = form;
    register();
  };
};

// The settings that browser/script.py writes, and the browser API that has no typings yet.

interface Param {
  css: string;
  description: string;
  allowHidden?: boolean;
}

interface Result {
  outcome: string;
  paths: string;
  query: [name: string, pattern: string][];
  method?: string;
  status: number[];
  selector?: string;
  message?: string;
  message_selector?: string;
  items?: string;
  fields: [name: string, selector: string, attribute: string][];
  total?: string;
  next?: string;
}

interface Rule {
  name: string;
  description: string;
  selector: string;
  paths: string;
  mode: "attributes" | "script" | "draft";
  autosubmit: boolean;
  submit?: string;
  timeout: number;
  params: Param[];
  results: Result[];
}

interface ExecTool {
  name: string;
  path: string;
  annotations: { readOnlyHint: boolean };
}

interface Settings {
  rules: Rule[];
  ruleNames: string[];
  excluded: string;
  tools: ExecTool[];
  mayRetry: string;
  unknown: string;
}

declare const settings: Settings;
declare const navigation: Navigation;

type Control = HTMLInputElement & Partial<Pick<HTMLSelectElement, "options">>;
type Json = Record<string, any>;

interface Field {
  controls: Control[];
  schema: Json;
  required: boolean;
}

/** The request by which a page sent its form. Status 0 means that it got no answer. */
interface Sent {
  method: string;
  status?: number;
  /** Whether any of the page's requests since the submit is still open, and whether there was any. */
  isOpen: boolean;
  isSeen: boolean;
}

interface Call {
  input: Json;
  signal: AbortSignal;
  reads: boolean;
  lookSinceFilling?: (sent: Sent) => Json | undefined;
}

interface Watch {
  sent(): Sent;
  look(): Json | undefined;
  result: Promise<Json | string | undefined>;
  end(): void;
}

interface ToolState {
  form?: HTMLFormElement;
  findFields(): Map<string, Field>;
  /** What calls have put into each field, and what it held before. */
  leftovers: Map<string, { before: unknown; filled: unknown }>;
  /** The last write, while its outcome is unknown. */
  doubt?: Watch & { input: Json };
}

declare const scheduler: { postTask(task: () => void, options: Json): Promise<void> };

interface Document {
  modelContext: {
    registerTool(tool: Json, options?: { signal: AbortSignal }): Promise<void>;
  };
}

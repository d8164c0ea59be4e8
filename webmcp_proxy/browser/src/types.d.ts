// The settings that browser/script.py writes, and the browser API that has no typings yet.

/** A regular expression, made from globs. */
type Pattern = string;

interface Place {
  paths: Pattern;
  query: [name: string, value: Pattern][];
}

interface Param {
  css: string;
  name?: string;
  description?: string;
  allowHidden?: boolean;
  as?: string;
  required?: boolean;
  enum?: string[];
  format?: string;
}

interface Result extends Place {
  outcome: "success" | "pending" | "error";
  method?: string;
  status: number[];
  selector?: string;
  text?: Pattern;
  message?: string;
  message_selector?: string;
  items?: string;
  fields: [name: string, selector: string, attribute: string][];
  total?: string;
  next?: string;
}

interface Rule extends Place {
  name: string;
  title: string;
  description: string;
  selector: string;
  mode: "auto" | "attributes" | "script" | "draft";
  autosubmit: boolean;
  readOnly?: boolean;
  submit?: string;
  next?: string;
  open?: string;
  exclude: string[];
  timeout: number;
  params: Param[];
  results: Result[];
}

interface ToolDescription {
  name: string;
  title?: string;
  description: string;
  inputSchema: object;
  annotations: Record<string, boolean>;
}

interface SiteForm {
  name: string;
  description: string;
  /** An address on this site, or words such as "pages like /product/*". */
  page: string;
}

interface Settings {
  rules: Rule[];
  /** Also of the rules that need no script. */
  ruleNames: string[];
  /** Empty if a rule or tool has taken the name `site_forms`. */
  siteForms: SiteForm[];
  excluded: Pattern;
  tools: (ToolDescription & { path: string })[];
  namespace: string;
  countsCalls: boolean;
  mayRetry: string;
  unknown: string;
}

type Input = Record<string, unknown>;

interface Document {
  modelContext?: {
    registerTool(tool: ToolDescription & { execute: unknown }, options: object): unknown;
    unregisterTool?(name: string): void;
    waitForToolsUntil?(ready: Promise<unknown>): void;
  };
}

interface NavigateEvent {
  sourceElement?: Element | null;
}

interface Navigation {
  activation?: { from: NavigationHistoryEntry | null; navigationType: string };
}

declare const navigation: Navigation | undefined;

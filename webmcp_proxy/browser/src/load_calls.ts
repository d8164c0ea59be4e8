import { settings } from "./settings";

/** Its address names this file, which it imports in turn. */
export const loadCalls = (): Promise<typeof import("./call")> =>
  import(import.meta.url.replace(/bootstrap(?=[^/]*$)/, settings.callsFile));

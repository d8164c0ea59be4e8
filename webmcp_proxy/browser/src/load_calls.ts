import { ownFrame } from "./platform/host";
import { settings } from "./settings";

/** Where a call leaves its note for the next page. Frames of one site share their storage. */
export const NOTE_KEY = "note:" + (ownFrame ? `frame ${window.name}` : "");

/** Its address names this file, which it imports in turn. */
export const loadCalls = (): Promise<typeof import("./call")> =>
  import(import.meta.url.replace(/bootstrap(?=[^/]*$)/, settings.callsFile));

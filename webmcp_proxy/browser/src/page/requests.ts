// The requests that a page makes, by whatever means.

import { now, safely, type Scope, startTimer } from "../platform/scope";
import { settings } from "../settings";
import { decoded, parseUrl, withoutFragment } from "./address";

const MOST_TEXT = 200_000;
const STREAM_MS = 2000; // An answer that is still coming after this long may never end.

/** A request as the page asks for it. */
export interface Outgoing {
  /** Empty if we cannot tell. */
  method: string;
  url: string;
  /** The decoded body. Some bodies cannot be read at once. */
  body: string | Promise<string>;
}

export interface Request {
  method: string;
  url: string;
  /** The address and the body, decoded. */
  content: string;
  endedAt?: number;
  /** 0 if no answer came. Left out if the answer cannot be read. */
  status?: number;
  isRedirected?: boolean;
  reply?: string;
}

type Ending = Pick<Request, "status" | "isRedirected" | "reply">;

export interface Requests {
  all: Request[];
  /** Is called for each request as soon as its body is known. */
  onBegin?(request: Request): void;
  /** Gives the function to call when it has ended. */
  begin(outgoing: Outgoing): (ending: Ending, isDone?: boolean) => void;
}

const readable = (text: unknown) =>
  decoded(String(text ?? "").slice(0, MOST_TEXT)).replace(/\\u([\da-f]{4})/gi, (_, code) =>
    String.fromCharCode(parseInt(code, 16)),
  );

/** A `Request` of the browser's, from whichever window. */
const isWhole = (target: unknown): target is globalThis.Request => "bodyUsed" in Object(target);

function bodyText(body: unknown): Outgoing["body"] {
  if (body instanceof FormData) return readable([...body]);
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body))
    return readable(new TextDecoder().decode(body as ArrayBuffer));
  const slow = body instanceof Blob ? body.slice(0, MOST_TEXT) : isWhole(body) && body.clone();
  return slow ? slow.text().then(readable, () => "") : readable(body);
}

export const outgoing = (method: string, address: unknown, body?: unknown): Outgoing => ({
  method: String(method).toUpperCase(),
  url: parseUrl(String(address))?.href ?? "",
  body: safely(() => bodyText(body)) ?? "",
});

/** Calls `use` at once if the body is there, and otherwise when it has been read. */
export const withBody = <T>({ body }: Outgoing, use: (text: string) => T): T | Promise<T> =>
  typeof body == "string" ? use(body) : body.then(use);

/** Stands in for each way by which a script sends a body over HTTP. */
export function replaceSenders(
  scope: Scope,
  standIns: {
    fetch(send: () => Promise<Response>, request: Outgoing): unknown;
    xhr(send: () => void, request: Outgoing, xhr: XMLHttpRequest): void;
    beacon(send: () => boolean, request: Outgoing): unknown;
  },
): void {
  scope.replace(window as Window, "fetch", (send, [target, options]) => {
    const whole = isWhole(target) ? target : undefined;
    const method = options?.method ?? whole?.method ?? "GET";
    return standIns.fetch(send, outgoing(method, whole?.url ?? target, options?.body ?? whole));
  });
  const opened = new WeakMap<XMLHttpRequest, [method: string, url: unknown]>();
  scope.replace(XMLHttpRequest.prototype, "open", (open, [method, url], xhr) => {
    opened.set(xhr, [method, url]);
    return open();
  });
  scope.replace(XMLHttpRequest.prototype, "send", (send, [body], xhr) =>
    standIns.xhr(send, outgoing(...(opened.get(xhr) ?? ["POST", ""]), body), xhr),
  );
  // A beacon gets no method, so that the beacons of analytics never count as writes.
  scope.replace(navigator, "sendBeacon", (send, [url, data]) =>
    standIns.beacon(send, outgoing("", url, data)),
  );
}

/** How the request for a window's page ended. */
export function arrivalOf(timing?: Performance): Ending {
  const [entry] = (timing?.getEntriesByType("navigation") ?? []) as PerformanceNavigationTiming[];
  return { status: entry?.responseStatus || undefined, isRedirected: !!entry?.redirectCount };
}

/** Reads a copy of an answer, and lets go of it in time, so that the page can still end a stream. */
async function replyIn(response: Response): Promise<string> {
  const isText = /json|html|text\/(plain|x-)|^$/.test(response.headers.get("content-type") ?? "");
  const reader = isText && response.clone().body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return "";
  const letGo = () => void reader.cancel().catch(() => {});
  startTimer(letGo, STREAM_MS);
  let text = "";
  while (text.length < MOST_TEXT) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  letGo();
  return text;
}

export function watchRequests(scope: Scope, onEnd: () => void): Requests {
  const seenUrls = new Set<string>();
  const begin: Requests["begin"] = (asked) => {
    const { method, url } = asked;
    if (method) seenUrls.add(url);
    const request: Request = { method, url, content: readable(url) };
    requests.all.push(request);
    withBody(asked, (text) => {
      request.content += " " + text;
      safely(() => requests.onBegin?.(request));
    });
    return (ending, isDone = true) => {
      if (request.endedAt) return;
      Object.assign(request, ending);
      if (!isDone) return;
      request.endedAt = now();
      onEnd();
    };
  };

  const requests: Requests = { all: [], begin };

  replaceSenders(scope, {
    fetch(send, request) {
      const end = begin(request);
      const pending = send();
      const read = async (response: Response) => {
        const status = response.type == "opaqueredirect" ? 302 : response.status || undefined;
        // The page has the status even if it then drops the body.
        end({ status, isRedirected: response.redirected }, false);
        end({ reply: await replyIn(response) });
      };
      pending.then(read, () => end({ status: 0 })).catch(() => end({}));
      return pending;
    },
    xhr(send, request, xhr) {
      const end = begin(request);
      const ending = () => ({
        status: xhr.status,
        isRedirected: xhr.responseURL != withoutFragment(request.url),
      });
      // The page may go elsewhere from its own handler, before the request has quite ended.
      scope.listen(xhr, "readystatechange", () => xhr.status && end(ending(), false));
      scope.listen(xhr, "loadend", () => {
        const { response } = xhr;
        const reply = typeof response == "string" ? response : JSON.stringify(response);
        end({ ...ending(), reply });
      });
      try {
        send();
      } catch (error) {
        end({ status: 0 }); // A synchronous request fails with no event.
        throw error;
      }
    },
    beacon: (send, request) => (begin(request)({}), send()),
  });

  // Like a beacon, these give us no answer to read, but they show that something left the page.
  const note = (url: string, data: unknown) => begin(outgoing("", url, data))({});
  scope.replace(WebSocket.prototype, "send", (send, [data], { url }) => (note(url, data), send()));
  scope.replace(Worker.prototype, "postMessage", (post, [data]) => {
    const text = safely(() => JSON.stringify(data));
    note("worker:", text);
    return post();
  });

  // A library may have taken hold of `fetch` before we could stand in for it.
  const since = now();
  const observer = new PerformanceObserver((list) => {
    for (const entry of list.getEntries() as PerformanceResourceTiming[]) {
      const isKnown = seenUrls.has(entry.name);
      const mayCarryData = /fetch|xmlhttp/.test(entry.initiatorType) || entry.name.includes("?");
      if (entry.startTime < since || isKnown || !mayCarryData) continue;
      if (entry.name.includes(settings.namespace + "/")) continue;
      const isRedirected = entry.redirectEnd > 0;
      begin(outgoing("", entry.name))({ status: entry.responseStatus || undefined, isRedirected });
    }
  });
  observer.observe({ type: "resource" });
  scope.atEnd(() => observer.disconnect());
  return requests;
}

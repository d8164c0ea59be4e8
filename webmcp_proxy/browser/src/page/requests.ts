// The requests that a page makes, by whatever means.

import { now, safely, type Scope, startTimer } from "../platform/scope";
import { settings } from "../settings";
import { decoded, parseUrl, withoutFragment } from "./address";

const MOST_TEXT = 200_000;
const STREAM_MS = 2000; // An answer that is still coming after this long may never end.

export interface Request {
  /** Empty if we learned of the request only when it had ended. */
  method: string;
  url: string;
  /** The address and the body, decoded. */
  content: string;
  startedAt: number;
  endedAt?: number;
  /** 0 if no answer came. Left out if the answer cannot be read. */
  status?: number;
  isRedirected?: boolean;
  reply?: string;
}

export type Ending = Pick<Request, "status" | "isRedirected" | "reply">;

const readable = (text: string) =>
  decoded(text.slice(0, MOST_TEXT)).replace(/\\u([\da-f]{4})/gi, (_, code) =>
    String.fromCharCode(parseInt(code, 16)),
  );

async function bodyText(body: unknown): Promise<string> {
  if (body instanceof FormData) return [...body].join();
  if (body instanceof Blob) return body.slice(0, MOST_TEXT).text();
  if (ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  return String((await body) ?? "");
}

export function replaceXhrSend(
  scope: Scope,
  standIn: (
    send: () => void,
    xhr: XMLHttpRequest,
    method: string,
    url: unknown,
    body: unknown,
  ) => void,
): void {
  const opened = new WeakMap<XMLHttpRequest, [method: string, url: unknown]>();
  scope.replace(XMLHttpRequest.prototype, "open", (open, [method, url], xhr) => {
    opened.set(xhr, [method, url]);
    return open();
  });
  scope.replace(XMLHttpRequest.prototype, "send", (send, [body], xhr) =>
    standIn(send, xhr, ...(opened.get(xhr) ?? ["POST", ""]), body),
  );
}

export class Requests {
  readonly all: Request[] = [];

  constructor(
    private scope: Scope,
    private onEnd: () => void,
  ) {
    this.watchFetch();
    this.watchXhr();
    this.watchOtherChannels();
  }

  /** Gives the function to call when it has ended. */
  begin(
    method: string,
    address: unknown,
    body?: unknown,
  ): (ending: Ending, isWhole?: boolean) => void {
    const url = parseUrl(String(address))?.href ?? "";
    const request: Request = {
      method: method.toUpperCase(),
      url,
      content: readable(url),
      startedAt: now(),
    };
    this.all.push(request);
    bodyText(body).then(
      (text) => (request.content += " " + readable(text)),
      () => {},
    );
    return (ending, isWhole = true) => {
      if (request.endedAt) return;
      Object.assign(request, ending);
      if (!isWhole) return;
      request.endedAt = now();
      this.onEnd();
    };
  }

  private watchFetch(): void {
    this.scope.replace(window as Window, "fetch", (fetch, [target, options]) => {
      const end = safely(() => {
        const whole = typeof target == "object" && "url" in target ? target : undefined;
        const body = options?.body ?? whole?.clone().text();
        return this.begin(options?.method ?? whole?.method ?? "GET", whole?.url ?? target, body);
      });
      const pending = fetch();
      const read = async (response: Response) => {
        const status = response.type == "opaqueredirect" ? 302 : response.status || undefined;
        const ending = { status, isRedirected: response.redirected };
        end?.(ending, false);
        startTimer(() => end?.(ending), STREAM_MS);
        // The page has the status even if it then drops the body.
        end?.({
          ...ending,
          reply: await response
            .clone()
            .text()
            .catch(() => ""),
        });
      };
      pending.then(read, () => end?.({ status: 0 })).catch(() => end?.({}));
      return pending;
    });
  }

  private watchXhr(): void {
    const { scope } = this;
    replaceXhrSend(scope, (send, xhr, method, url, body) => {
      const end = safely(() => this.begin(method, url, body));
      const ending = () => ({
        status: xhr.status,
        isRedirected: xhr.responseURL != withoutFragment(parseUrl(String(url))?.href ?? ""),
      });
      // The page may go elsewhere from its own handler, before the request has quite ended.
      scope.listen(xhr, "readystatechange", () => xhr.status && end?.(ending(), false));
      scope.listen(xhr, "loadend", () => {
        const { response } = xhr;
        const reply = typeof response == "string" ? response : JSON.stringify(response);
        end?.({ ...ending(), reply });
      });
      try {
        return send();
      } catch (error) {
        end?.({ status: 0 }); // A synchronous request fails with no event.
        throw error;
      }
    });
  }

  /** These give us no answer to read, but they show that something left the page. */
  private watchOtherChannels(): void {
    const { scope } = this;
    const note = (url: unknown, data: unknown) => safely(() => this.begin("", url, data)({}));
    scope.replace(navigator, "sendBeacon", (send, [url, data]) => (note(url, data), send()));
    scope.replace(
      WebSocket.prototype,
      "send",
      (send, [data], { url }) => (note(url, data), send()),
    );
    scope.replace(Worker.prototype, "postMessage", (post, [data]) => {
      note(
        "worker:",
        safely(() => JSON.stringify(data)),
      );
      return post();
    });
    // A library may have taken hold of `fetch` before we could stand in for it.
    const since = now();
    const observer = new PerformanceObserver((list) => {
      for (const entry of list.getEntries() as PerformanceResourceTiming[]) {
        const isKnown = this.all.some(({ url }) => url == entry.name);
        const mayCarryData = /fetch|xmlhttp/.test(entry.initiatorType) || entry.name.includes("?");
        if (entry.startTime < since || isKnown || !mayCarryData) continue;
        if (entry.name.includes(settings.namespace + "/")) continue;
        const isRedirected = entry.redirectEnd > 0;
        this.begin("", entry.name)({ status: entry.responseStatus || undefined, isRedirected });
      }
    });
    observer.observe({ type: "resource" });
    scope.atEnd(() => observer.disconnect());
  }
}

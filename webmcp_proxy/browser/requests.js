// The requests that a page starts after a submit, and which of them carries the form.

import { intercept, listen } from "./common.js";

/**
 * The function returned tells how the form's request stands. `method` is the form's own.
 * @type {(method: string, input: Json, until: AbortController) => () => Sent}
 */
export const watchRequests = (method, input, until) => {
  /** @type {{method: string, rank: number, status?: number}[]} */
  const requests = [];
  const words = String(Object.values(input)).match(/\w{3,}/g);
  /** @type {(method: string, url: string, body: any) => (status: number) => void} */
  const begin = (method, url, body) => {
    const text = url + " " + (body instanceof FormData ? [...body] : body);
    const holdsInput = !!words?.every((word) => text.includes(word));
    const isOwn = URL.parse(url, document.baseURI)?.origin == location.origin;
    // Analytics goes out beside the form, mostly to other hosts and without what was typed.
    /** @type {typeof requests[0]} */
    const request = { method: method.toUpperCase(), rank: 4 * +holdsInput + 2 * +isOwn };
    request.rank += +(request.method != "GET");
    requests.push(request);
    return (status) => (request.status = status);
  };
  intercept(window, "fetch", until, (call, [request, options]) => {
    const end = begin(
      options?.method ?? request?.method ?? "GET",
      request?.url ?? request,
      options?.body,
    );
    /** @type {Promise<Response>} */
    const response = call();
    response
      .then(async (answer) => (await answer.clone().blob(), answer.status || 200))
      .then(end, () => end(0));
    return response;
  });
  const opened = new WeakMap();
  intercept(XMLHttpRequest.prototype, "open", until, (call, args, request) => {
    opened.set(request, args);
    return call();
  });
  intercept(XMLHttpRequest.prototype, "send", until, (call, [body], request) => {
    const [method = "POST", url = ""] = opened.get(request) ?? [];
    const end = begin(method, url, body);
    listen("loadend", until, () => end(request.status), request);
    return call();
  });

  return () => {
    const best = Math.max(1, ...requests.map(({ rank }) => rank));
    const likely = requests.filter(({ rank }) => rank == best);
    // Of equally likely ones, a failure counts. A stranger's may be a blocked tracker.
    const carrier = likely.find(({ status = 200 }) => !status || status > 399) ?? likely[0];
    return {
      method: carrier?.method ?? method,
      status: best > 1 || Number(carrier?.status) > 499 ? carrier.status : undefined,
      isOpen: requests.some(({ status }) => status == null),
      isSeen: !!requests[0],
    };
  };
};

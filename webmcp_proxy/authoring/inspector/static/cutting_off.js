// Cutting a live page off from the network for good, and noting what it tries to send.
// A security policy does the blocking. The replaced functions only let us read the bodies.

import { all } from "./dom.js";
import { base } from "./server.js";

/** @typedef {{ method: string, url: string, body?: any }} Attempt */
/** @typedef {(method: string, address: any, body?: any) => void} Note */

const OUR_FILES = location.origin + base.replace(/[^/]*$/, "");
const POLICY =
  `default-src 'none'; form-action 'none'; script-src ${OUR_FILES} 'unsafe-inline' 'unsafe-eval'; ` +
  "style-src 'unsafe-inline'; img-src data: blob:";
const MAY_SEND = ["connect-src", "form-action", "script-src-elem"];

/** @type {WeakMap<Document, Attempt[]>} */
const attemptsOf = new WeakMap();
let allowedUrl = "";

/** No policy stops a script from going to another address, so that takes the Navigation API. */
export const canCutOff = "navigation" in window;

/** @type {(page?: Document | null) => boolean} */
export const isCutOff = (page) => !!page && attemptsOf.has(page);

/**
 * Gives the list in which the attempts of the page and its frames will be noted.
 * @type {(page: Document, attempts?: Attempt[]) => Attempt[]}
 */
export const cutOff = (page, attempts = attemptsOf.get(page) ?? []) => {
  const view = /** @type {any} */ (page.defaultView);
  if (attemptsOf.has(page)) return attempts;
  attemptsOf.set(page, attempts);
  allowedUrl = "";
  /** @type {Note} */
  const note = (method, address, body) => {
    const url = URL.parse(address, page.baseURI)?.href ?? String(address);
    if (!url.startsWith(OUR_FILES)) attempts.push({ method: method.toUpperCase(), url, body });
  };
  const policy = page.createElement("meta");
  page.head.append(
    Object.assign(policy, { httpEquiv: "Content-Security-Policy", content: POLICY }),
  );
  noteViolations(view, note, attempts);
  noteScriptRequests(view, note);
  noteNavigations(view, note);
  // A worker, or another site's frame, is not under this page's policy.
  view.Worker.prototype.postMessage = () => {};
  for (const frame of all("iframe", page))
    if (frame.contentDocument) cutOff(frame.contentDocument, attempts);
    else frame.remove();
  return attempts;
};

/** @type {(view: Window, note: Note, attempts: Attempt[]) => void} */
const noteViolations = (view, note, attempts) => {
  // Firefox stops a form before "navigate" tells its fields.
  /** @type {any} */
  let read;
  view.addEventListener("formdata", (event) => (read = event), true);
  view.addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective }) => {
    const isNoted = attempts.some(({ url }) => url.startsWith(blockedURI));
    if (isNoted || !MAY_SEND.includes(effectiveDirective) || !blockedURI.includes("//")) return;
    if (effectiveDirective != "form-action" || !read) return note("", blockedURI);
    const method = Element.prototype.getAttribute.call(read.target, "method") ?? "GET";
    note(method, blockedURI, read.formData);
  });
};

/** @type {(view: any, note: Note) => void} */
const noteScriptRequests = (view, note) => {
  view.fetch = (/** @type {any} */ input, /** @type {RequestInit} */ { method, body } = {}) => {
    const sent = body ?? (input.body === null ? undefined : input.clone?.().text());
    note(method ?? input.method ?? "GET", input.url ?? input, sent);
    return new Promise(() => {});
  };
  const opened = new WeakMap();
  const request = view.XMLHttpRequest.prototype;
  const { open } = request;
  request.open = function (/** @type {any[]} */ ...given) {
    opened.set(this, given);
    return open.apply(this, given);
  };
  request.send = function (/** @type {any} */ body) {
    const [method = "", url = ""] = opened.get(this) ?? [];
    note(method, url, body);
  };
  view.WebSocket.prototype.send = function (/** @type {any} */ message) {
    note("WebSocket", this.url, message);
  };
};

/** @type {(view: any, note: Note) => void} */
const noteNavigations = (view, note) => {
  view.navigation.addEventListener("navigate", (/** @type {NavigateEvent} */ event) => {
    if (event.destination.sameDocument) return;
    // The person may still follow a link. A form that they send is stopped by the policy.
    if (!event.formData && (event.userInitiated || event.destination.url == allowedUrl)) return;
    event.preventDefault();
    note(event.formData ? "POST" : "GET", event.destination.url, event.formData);
  });
  view.open = (/** @type {string} */ url) => (note("GET", url), null);
  const { click } = view.HTMLElement.prototype;
  view.HTMLAnchorElement.prototype.click = function () {
    this.target = "_self"; // No listener hears of a link that is not in the page.
    click.call(this);
  };
  // A new window fires no "navigate" here, so keep every form and link in this one.
  for (const type of ["click", "submit", "formdata"])
    view.addEventListener(
      type,
      (/** @type {any} */ { target }) => {
        const aimed = Element.prototype.closest.call(target, "a, form");
        if (aimed) Element.prototype.setAttribute.call(aimed, "target", "_self");
      },
      true,
    );
};

/**
 * Load another page in a window. A page that is cut off refuses every other way.
 * @type {(view: Window | null, url: string) => void}
 */
export const leaveFor = (view, url) => {
  allowedUrl = new URL(url).href;
  view?.location.replace(url);
};

/**
 * An attempt as text, with the form's tokens and passwords left out.
 * @type {(attempt: Attempt, secrets: string[]) => Promise<string>}
 */
export const attemptInWords = async ({ method, url, body }, secrets) => {
  const sent = await body;
  const isEncoded = typeof sent == "string" && /^[^\s={[]+=\S*$/.test(sent);
  const fields = isEncoded ? new URLSearchParams(sent) : sent?.getAll && sent;
  const lines = fields
    ? Array.from(fields, ([name, value]) => `${name} = ${value.name ?? value}`)
    : [await new Response(sent).text()];
  const [path, query] = url.replace(location.origin, "").split(/(\?.*)/);
  // A hidden value often repeats the path or a word of it, which is then no secret.
  const tokens = secrets.filter((secret) => /\d/.test(secret) && !secret.includes("/"));
  const rest = without(secrets, [query, ...lines].join("\n"));
  return `${method} ${without(tokens, path)}${rest}`.trim();
};

/** @type {(secrets: string[], text: string) => string} */
const without = (secrets, text) => {
  for (const secret of secrets) {
    const inQuery = String(new URLSearchParams({ "": secret })).slice(1);
    for (const each of [secret, inQuery, encodeURIComponent(secret), JSON.stringify(secret)])
      text = text.replaceAll(each, "…");
  }
  return text;
};

/** @type {(page: Document) => string[]} */
export const secretsOn = (page) =>
  all("input[type=hidden i], input[type=password i]", page)
    .filter(({ type, value }) => value.length >= (type == "password" ? 1 : 8))
    .map(({ value }) => value);

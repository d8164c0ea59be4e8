// Small helpers that the other modules share.

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(selector: string, root?: ParentNode) => any[]} */
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** The server has turned globs into a pattern. @type {(pattern: string, texts: string[]) => boolean} */
export const anyMatches = (pattern, texts) =>
  texts.some((text) => RegExp(pattern, "su").test(text));

/** @param {string} pattern */
export const isOn = (pattern) => {
  let path = location.pathname.replace(/\/$/, "");
  try {
    path = decodeURIComponent(path);
  } catch {
    // A stray percent sign stands for itself.
  }
  return anyMatches(pattern, [path, path + "/"]);
};

/** @type {(element: Element) => boolean} */
export const isShown = (element) =>
  element.checkVisibility({ visibilityProperty: true }) ||
  (getComputedStyle(element).display == "contents" && isShown(element.parentElement ?? element));

/**
 * Listen ahead of the page's own handlers.
 * @type {(type: string, until: AbortController, listener: (event: any) => unknown, target?: EventTarget) => void}
 */
export const listen = (type, { signal }, listener, target = window) =>
  target.addEventListener(type, listener, { capture: true, signal });

/** @param {MutationCallback} listener */
export const observe = (listener) => {
  const observer = new MutationObserver(listener);
  observer.observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
  });
  return observer;
};

/**
 * Stand in for a method. The page may keep hold of the stand-in, so it also turns inert.
 * @type {(owner: any, name: string, until: AbortController, standIn: (call: () => any, args: any[], self: any) => any) => void}
 */
export const intercept = (owner, name, { signal }, standIn) => {
  const original = owner[name];
  /** @type {(this: unknown, ...args: any[]) => unknown} */
  const wrapper = (owner[name] = function (...args) {
    const call = () => original.apply(this, args);
    return signal.aborted ? call() : standIn(call, args, this);
  });
  signal.addEventListener("abort", () => owner[name] == wrapper && (owner[name] = original));
};

/** @param {Event} event */
export const stop = (event) => {
  event.preventDefault();
  event.stopImmediatePropagation();
};

/** @type {(form: HTMLFormElement, selector: string) => any[]} */
export const owned = (form, selector) =>
  [...new Set([...all(selector), ...all(selector, form)])].filter((each) => each.form == form);

/** @type {(form: HTMLFormElement, param: Param) => Control[]} */
export const controlsOf = (form, param) =>
  owned(form, param.css).filter(
    (control) =>
      control.matches("input,select,textarea,fieldset") &&
      !/submit|reset|button|image/.test(control.type),
  );

/** @param {Control} control */
export const isChoice = (control) => /radio|checkbox/.test(control.type);

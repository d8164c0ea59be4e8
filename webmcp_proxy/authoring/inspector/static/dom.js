// Finding and making elements, and waiting.

/** @typedef {Record<string, any>} Json */

/** @type {(selector: string, within?: ParentNode) => any} */
export const one = (selector, within = document) => within.querySelector(selector);

/** @type {(selector: string, within?: ParentNode) => any[]} */
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/**
 * An element. Strings among the children stay text.
 * @type {(tag: string, properties?: Json, ...children: (Node | string | false | null | undefined)[]) => any}
 */
export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
};

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/**
 * What `look` gives as soon as that is truthy, or else when the time is up.
 * @type {<T>(look: () => T | Promise<T>, seconds: number) => Promise<T>}
 */
export const until = async (look, seconds) => {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const found = await look();
    if (found || performance.now() >= deadline) return found;
    await pause(50);
  }
};

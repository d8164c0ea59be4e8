// "Did that work?" The publisher's yes or no becomes a result in the rule.

import { all, element } from "./dom.js";
import { navigationOf } from "./live_page.js";
import { isShown } from "./openers.js";
import { ask } from "./server.js";

/** @typedef {import("./dom.js").Json} Json */

const MOST_LEVELS = 4;

/** @type {(text: string | null) => string} */
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @type {(each: Element) => string[]} */
const marksOf = (each) => {
  const [id, classes] = ["id", "class"].map((name) =>
    Element.prototype.getAttribute.call(each, name),
  );
  return [...(classes?.match(/\S+/g) ?? []).map((name) => `.${name}`), ...(id ? [`#${id}`] : [])];
};

/**
 * The classes and ids that a page shows. Those from before a call say nothing of its outcome.
 * @type {(page: Document) => Set<string>}
 */
export const shownMarks = (page) =>
  new Set(all("[class], [id]", page).filter(isShown).flatMap(marksOf));

/**
 * The innermost elements that show the answer's words.
 * @type {(page: Document, answer: Json) => Element[]}
 */
const elementsSaying = (page, { message = "", fields = {} }) => {
  const lines = [...message.split("\n"), ...Object.values(fields)].map(tidy).filter(Boolean);
  /** @type {(each: Element) => boolean} */
  const isSaid = (each) => {
    const text = tidy(each.textContent);
    return text.length > 3 && lines.some((line) => line.includes(text) || text.includes(line));
  };
  const found = all("body *", page).filter((each) => isSaid(each) && isShown(each));
  return found.filter((each) => ![...each.children].some(isSaid));
};

/**
 * A page may repeat its message for screen readers, so this scrolls to the largest.
 * @type {(said: Element[]) => void}
 */
const bringIntoView = (said) => {
  const areas = said
    .map((each) => each.getBoundingClientRect())
    .map((box) => box.width * box.height);
  said[areas.indexOf(Math.max(...areas))]?.scrollIntoView({ block: "center", behavior: "instant" });
};

/**
 * The classes and ids of some elements and of those around them, from the innermost outward.
 * @type {(innermost: Element[]) => string[]}
 */
const marksAround = (innermost) => {
  const levels = [innermost];
  while (levels.length < MOST_LEVELS)
    levels.push(levels[levels.length - 1].flatMap((each) => each.parentElement ?? []));
  return [...new Set(levels.flat().flatMap(marksOf))];
};

/**
 * `page` shows what came of the call, and `target` is the form's own page.
 * @type {(target: string, page: Document | null, call: { input: Json, answer: Json, marksBefore: Set<string> }) => HTMLElement}
 */
export const askWhetherItWorked = (target, page, { input, answer, marksBefore }) => {
  const said = page ? elementsSaying(page, answer) : [];
  bringIntoView(said);
  const evidence = {
    answer,
    input,
    url: page?.URL ?? "",
    wasRedirected: !!navigationOf(page)?.redirectCount,
    marks: marksAround(said).filter((mark) => !marksBefore.has(mark)),
  };
  const reply = element("div");
  const buttons = [true, false].map((worked) => {
    const words = worked ? "Yes, it worked" : "No, it was refused";
    const button = element("button", { type: "button", className: "quiet" }, words);
    button.addEventListener("click", async () => {
      const { html, error } = await ask("lesson", target, { ...evidence, worked });
      for (const each of buttons) each.ariaPressed = String(each == button);
      if (html) reply.innerHTML = html;
      else reply.textContent = error;
      reply.scrollIntoView({ block: "nearest" });
      reply.querySelector("[data-save]")?.click();
    });
    return button;
  });
  return element(
    "section",
    { className: "lesson" },
    element("h3", {}, "Did that work?"),
    element("p", { className: "soft" }, "Look at the page. Your answer teaches the rule."),
    element("div", { className: "actions" }, ...buttons),
    reply,
  );
};

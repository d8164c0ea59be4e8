// Keeps the cards, the list of the site and the notices in step with the live page and the config.

import { snapshot } from "../../browser/snapshot.js";
import "./changing.js";
import { isCutOff } from "./cutting_off.js";
import { all, element, one, pause } from "./dom.js";
import { explain } from "./explaining.js";
import { LivePage, navigationOf, targetOf } from "./live_page.js";
import { Outlines } from "./outlines.js";
import { ask, base, get, tellTheShell } from "./server.js";
import { Trial } from "./trial.js";

/** @typedef {import("./dom.js").Json} Json */

const POLL_MS = 300;

const live = new LivePage(one("iframe"), document.body.dataset.target ?? "/");
const outlines = new Outlines(one("#outlines"), live);
/** @type {Map<string, Trial>} By page and tool. */
const trials = new Map();
/** The address that the cards are about. */
let inspected = live.asked;
let questions = 0;
/** @type {Map<string, Json>} The rules that each page's last cards needed, as its next ones may. */
const usedRules = new Map();

/**
 * Put markup from our own server in a box. What was open, typed or focused stays so.
 * @type {(box: HTMLElement, html: string, fill?: () => void) => void}
 */
const refill = (box, html, fill) => {
  const open = all("details[id][open]", box).map(({ id }) => id);
  const typed = all("[data-word]", box).filter((each) => each.value != each.defaultValue);
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  box.innerHTML = html;
  for (const details of all("details[id]", box)) details.open = open.includes(details.id);
  for (const old of typed) {
    const fresh = /** @type {HTMLInputElement | null} */ (document.getElementById(old.id));
    if (fresh && fresh.defaultValue == old.defaultValue) fresh.replaceWith(old);
  }
  fill?.();
  const byLink = all("a", box).find(({ href }) => href && href == Reflect.get(focused, "href"));
  const again = focused.isConnected ? focused : (document.getElementById(focused.id) ?? byLink);
  if (document.activeElement == document.body && document.hasFocus())
    again?.focus({ preventScroll: true });
};

/**
 * The server names the rules that it needs explained, and then makes the cards. A later
 * question ends this one.
 * @type {(page: Document | undefined, firstNumber: number, question: number) => Promise<Json>}
 */
const cardsOf = async (page, firstNumber, question) => {
  const isFramed = !!page && page != live.page;
  const target = isFramed ? targetOf(page) : live.target;
  // The server's selectors for forms that have no rule yet use these numbers.
  if (page)
    all("form", page).forEach((form, index) =>
      Element.prototype.setAttribute.call(form, "data-webmcp-form", `${index}`),
    );
  const submitted = !isFramed && live.wasSubmitted;
  const order = { submitted, isFramed, firstNumber, snapshot: page && snapshot(page) };
  /** @type {Json} */
  const explained = {};
  /** @type {Json} */
  let answer = { rules: usedRules.get(target) ?? {} };
  while (answer.rules && question == questions) {
    for (const [key, rule] of Object.entries(answer.rules))
      explained[key] ??= page?.defaultView ? explain(page, rule) : null;
    answer = await ask("cards", target, { ...order, explained });
  }
  if (answer.used) usedRules.set(target, answer.used);
  return answer;
};

const showCards = async () => {
  if (live.isCalled) return;
  const { address, pages, wasSubmitted } = live;
  const question = ++questions;
  const forms = new Map(pages.map((page) => [targetOf(page), all("form", page)]));
  const { html, error, isRepeatable, count = 0 } = await cardsOf(pages[0], 1, question);
  const failure = element("p", { className: "notice error" }, `This cannot be inspected. ${error}`);
  let [markup, number] = [html ?? failure.outerHTML, count + 1];
  for (const page of pages.slice(1)) {
    const framed = await cardsOf(page, number, question);
    markup += framed.html ?? "";
    number += framed.count ?? 0;
  }
  if (question != questions || live.isCalled) return;
  const before = address == inspected ? cardsInBrief() : [];
  inspected = address;
  if (isRepeatable !== false && !wasSubmitted) live.repeatable = address;
  showAddress();
  showState();
  refill(one("#cards"), markup, placeTrials);
  outlines.show(all("#cards article"), forms);
  const changed = all("#cards article").filter((_, at) => cardsInBrief()[at] != before[at]);
  if (changed.length && !one(":is(input, textarea, select):focus")) openTheLikeliest(changed);
};

const cardsInBrief = () =>
  all("#cards article").map((card) => `${card.dataset.tool} ${one("h2", card).textContent}`);

const placeTrials = () => {
  const current = new Set();
  for (const card of all("#cards [data-tool]")) {
    const { tool, mode, target, rule } = card.dataset;
    const trial = trials.get(`${target} ${tool}`) ?? new Trial(live, target, tool);
    trials.set(`${target} ${tool}`, trial);
    current.add(trial);
    const address = live.repeatable == inspected ? inspected : "";
    Object.assign(trial, { mode, address, rule: rule && JSON.parse(rule) });
    one(".try", card).append(trial.form);
    one(".try", card).open ||= !!trial.endedAt;
    trial.update(JSON.parse(one(".schema", card).textContent));
  }
  const cardless = [...trials.values()].filter(
    (trial) => !current.has(trial) && trial.endedAt == live.target && trial.target != live.target,
  );
  one("#earlier").replaceChildren(
    ...cardless.map(({ tool, form }) =>
      element("article", {}, element("h2", {}, `Your last call of ${tool}`), form),
    ),
  );
};

/**
 * Opens the card that a link named, or else that of the largest form.
 * @type {(cards: HTMLElement[]) => void}
 */
const openTheLikeliest = (cards) => {
  const named = cards.find(({ id }) => id && `#${id}` == location.hash);
  const card = named ?? cards.sort((a, b) => outlines.areaOf(b) - outlines.areaOf(a))[0];
  if (!card) return;
  one(".try", card)?.setAttribute("open", "");
  outlines.reveal(card);
  const isFirst = !card.previousElementSibling?.matches("article");
  if (named) card.focus();
  else one("main").scrollTo({ top: isFirst ? 0 : card.offsetTop - 12 });
};

const showAddress = () => {
  const address = one("#address");
  if (address != document.activeElement) address.value = inspected;
  document.title = `${inspected} · Inspector`;
  // The person may reload the inspector, which must not load a page that acts.
  const page = live.repeatable;
  history.replaceState(null, "", `${base}?page=${encodeURIComponent(page)}${location.hash}`);
  tellTheShell({ page, title: inspected });
  for (const link of all("nav [data-target]"))
    link.ariaCurrent = link.dataset.target == inspected ? "page" : null;
};

const showRedirect = () => {
  const { target, page } = live;
  const [asked] = live.asked.split("#");
  const isElsewhere = navigationOf(page)?.redirectCount && asked && asked != target;
  const notice = one("#redirected");
  const [path] = target.split("?");
  const isTidied = `${asked}/` == target;
  notice.hidden = live.isCalled || (page ? !isElsewhere || isTidied : false);
  notice.textContent = page
    ? `${asked} redirected to ${asked.startsWith(path + "?") || asked == path ? target : path}, so the cards are about that page.`
    : "The frame shows another site, a file, or a page that forbids looking into it.";
  if (page?.querySelector("[type=password]"))
    notice.append(" To see the page that you asked for, log in here.");
};

const showState = () => {
  one("#called").hidden = !live.isCalled && !isCutOff(live.page);
  one("#called span").textContent = isCutOff(live.page)
    ? "This page is cut off, so it can send nothing."
    : "This is the page after your call.";
};

/** Keeps asking whether the proxy runs, and whether the config or the site's list has changed. */
const followTheServer = async () => {
  let known = { version: "", site: -1, isCrawling: false };
  for (; ; await pause(POLL_MS)) {
    const status = await get("status")
      .then((response) => response.json())
      .catch(() => null);
    one("#stopped").hidden = !!status;
    if (!status) continue;
    const problems = status.problems.join("\n");
    one("#refused").hidden = !problems;
    if (one("#refused pre").textContent != problems) one("#refused pre").textContent = problems;
    if (live.isBusy) continue;
    if (status.version != known.version) live.open(known.version ? live.repeatable : live.asked);
    if (status.version != known.version || status.site != known.site) showSite();
    if (known.isCrawling && !status.isCrawling) showCards(); // A new rule must suit every page.
    known = status;
  }
};

const showSite = async () => {
  const response = await get("site").catch(() => null);
  if (!response?.ok) return;
  refill(one("#site"), await response.text(), showAddress);
  one("#whole-site > summary").textContent = `The whole site: ${one("#site h2").dataset.count}`;
};

live.addEventListener("arrived", showRedirect);
live.addEventListener("arrived", showState);
live.addEventListener("changed", showCards);
for (const type of ["arrived", "toolchange"])
  live.addEventListener(type, () => {
    for (const trial of trials.values()) if (trial.form.isConnected) trial.update();
  });
document.addEventListener("answered", showState);
document.addEventListener("submit", (event) => {
  outlines.reveal(/** @type {Element} */ (event.target).closest("article"));
});
document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches(".try > summary")) outlines.reveal(target.closest("article"));
});
addEventListener("hashchange", () => openTheLikeliest(all("#cards article")));
one("#called button").addEventListener("click", () => live.isBusy || live.open(live.repeatable));
// The list is open only while it has a column of its own.
const wide = matchMedia("(width >= 78rem)");
const fitTheList = () => (one("#whole-site").open = wide.matches);
wide.addEventListener("change", fitTheList);
fitTheList();
followTheServer();

// Keeps the cards, the list of the site and the notices in step with the live page and the config.

import { snapshot } from "../../browser/snapshot.js";
import { LivePage, pause } from "./live_page.js";
import { Outlines } from "./outlines.js";
import { ask, base, get } from "./server.js";
import { Trial } from "./trial.js";
import { element } from "./tryout.js";

/** @type {(selector: string, within?: ParentNode) => any} */
const one = (selector, within = document) => within.querySelector(selector);
/** @type {(selector: string, within?: ParentNode) => any[]} */
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const live = new LivePage(one("iframe"), document.body.dataset.target ?? "/");
const outlines = new Outlines(one("#outlines"), live);
/** @type {Map<string, Trial>} By page and tool. */
const trials = new Map();
/** The page that the cards are about. */
let inspected = live.asked;
let questions = 0;

/**
 * Put markup from our own server in a box. What was open stays open, and the focus stays.
 * @type {(box: HTMLElement, html: string, fill?: () => void) => void}
 */
const refill = (box, html, fill) => {
  const open = all("details[id][open]", box).map(({ id }) => id);
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  box.innerHTML = html;
  for (const details of all("details[id]", box)) details.open = open.includes(details.id);
  fill?.();
  const byLink = all("a", box).find(({ href }) => href && href == Reflect.get(focused, "href"));
  const again = focused.isConnected ? focused : (document.getElementById(focused.id) ?? byLink);
  if (document.activeElement == document.body) again?.focus({ preventScroll: true });
};

const showCards = async () => {
  if (live.isCalled) return;
  const { page, target, wasSubmitted } = live;
  const question = ++questions;
  const forms = page ? all("form", page) : [];
  const order = { submitted: wasSubmitted, snapshot: page && snapshot(page) };
  const { html, error, isRepeatable } = await ask("cards", target, order);
  if (question != questions || live.isCalled) return;
  const cardsBefore = target == inspected ? all("#cards article").length : 0;
  inspected = target;
  if (isRepeatable !== false && !wasSubmitted) live.repeatable = target;
  showAddress();
  const failure = element("p", { className: "notice error" }, `This cannot be inspected. ${error}`);
  refill(one("#cards"), html ?? failure.outerHTML, placeTrials);
  outlines.show(all("#cards article"), forms);
  if (all("#cards article").length > cardsBefore && !one("main:focus-within")) openTheLikeliest();
};

const placeTrials = () => {
  for (const card of all("#cards [data-tool]")) {
    const { tool, mode } = card.dataset;
    const trial = trials.get(`${inspected} ${tool}`) ?? new Trial(live, inspected, tool);
    trials.set(`${inspected} ${tool}`, trial);
    Object.assign(trial, { mode, isRepeatable: live.repeatable == inspected });
    one(".try", card).append(trial.form);
    one(".try", card).open ||= trial.hasAnswer;
    trial.update(JSON.parse(one(".schema", card).textContent));
  }
  const cardless = [...trials.values()].filter(
    ({ hasAnswer, form, target }) => hasAnswer && target == inspected && !form.closest("#cards"),
  );
  one("#earlier").replaceChildren(
    ...cardless.map(({ tool, form }) =>
      element("article", {}, element("h2", {}, `Your last call of ${tool}`), form),
    ),
  );
};

/** The card that a link named, or else that of the page's largest form. */
const openTheLikeliest = () => {
  const named = all("#cards article").find(({ id }) => id && `#${id}` == location.hash);
  const size = (/** @type {HTMLElement} */ card) => outlines.areaOf(card);
  const card = named ?? all("#cards article").sort((a, b) => size(b) - size(a))[0];
  if (!card) return;
  one(".try", card)?.setAttribute("open", "");
  outlines.reveal(card);
  if (named) card.focus();
  else
    one("main").scrollTo({
      top: card.previousElementSibling?.matches("article") ? card.offsetTop - 12 : 0,
    });
};

const showAddress = () => {
  const address = one("#address");
  if (address != document.activeElement) address.value = inspected;
  document.title = `${inspected} · Inspector`;
  const page = encodeURIComponent(live.repeatable); // The person may reload the inspector.
  history.replaceState(null, "", `${base}?page=${page}${location.hash}`);
  for (const link of all("nav [data-target]"))
    link.ariaCurrent = link.dataset.target == inspected ? "page" : null;
};

const showRedirect = () => {
  const { asked, target, page } = live;
  const isElsewhere = live.navigation?.redirectCount && asked && asked != target;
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

const showCalled = () => (one("#called").hidden = !live.isCalled);

/** Asks twice a second whether the proxy runs, and whether the config or the site's list changed. */
const followTheServer = async () => {
  let known = { version: "", site: -1, isCrawling: false };
  for (; ; await pause(500)) {
    const status = await get("status")
      .then((response) => response.json())
      .catch(() => null);
    one("#stopped").hidden = !!status;
    if (!status) continue;
    const problems = status.problems.join("\n");
    one("#refused").hidden = !problems;
    if (one("#refused pre").textContent != problems) one("#refused pre").textContent = problems;
    if (Trial.isBusy) continue;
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

/** @type {(button: HTMLElement) => Promise<void>} */
const copy = async (button) => {
  await navigator.clipboard.writeText(`\n${button.nextElementSibling?.textContent}`);
  button.textContent = "Copied";
};

live.addEventListener("arrived", showRedirect);
live.addEventListener("arrived", showCalled);
live.addEventListener("changed", showCards);
for (const type of ["arrived", "toolchange"])
  live.addEventListener(type, () => {
    for (const trial of trials.values()) if (trial.target == inspected) trial.update();
  });
document.addEventListener("answered", showCalled);
document.addEventListener("submit", (event) => {
  outlines.reveal(/** @type {Element} */ (event.target).closest("article"));
});
document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches(".try > summary")) outlines.reveal(target.closest("article"));
});
addEventListener("hashchange", openTheLikeliest);
one("#called button").addEventListener("click", () => Trial.isBusy || live.open(live.repeatable));
one("#whole-site").open = matchMedia("(width >= 78rem)").matches;
followTheServer();

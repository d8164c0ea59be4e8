// Working a drawn list as a person does: open it, choose by the words shown, and read it back.

import { linesOf } from "../page/text";
import { Viewpoint } from "../page/visibility";
import {
  all,
  ancestry,
  attribute,
  boxOf,
  closest,
  contains,
  focused,
  matches,
} from "../platform/dom";
import { namesOf } from "../platform/dom";
import { Scope } from "../platform/scope";
import { choiceFor, missOf } from "./choices";
import type { Outcome, PageDriver } from "./driver";
import type { Control } from "./form";
import { enter, hover, press, pressKey, type } from "./gestures";
import { Popups } from "./popups";
import { shownIn } from "./values";
import { frameOf, isDisabled, isPrompt, OPTION, type Option, optionOf } from "./widgets";
import { takesTyping, TEXT_BOX, textsShownBy } from "./widgets";

const OPENING_MS = 250;
const LOADING_MS = 2500;
const MOST_PAGES = 60;
const REMOVES = /remove|close|delete|clear|cancel|deselect/;

/** Chooses `wanted`, and takes away any other choice that the list shows. */
export async function chooseInList(
  widget: HTMLElement,
  wanted: string[],
  driver: PageDriver,
  mayBeSeveral = true,
): Promise<Outcome> {
  const scope = new Scope();
  const list = new DrawnList(widget, driver, scope);
  try {
    const outcome = await choose(list, wanted, mayBeSeveral);
    await list.close();
    if (outcome.fault) return { fault: outcome.fault, isUnfillable: outcome.isUnfillable };
    return list.shows(outcome.picked) ? { shows: shownIn(widget) } : list.refusalOf(outcome.picked);
  } finally {
    scope.end();
  }
}

async function choose(
  list: DrawnList,
  wanted: string[],
  mayBeSeveral: boolean,
): Promise<Outcome & { picked: Option[] }> {
  const picked: Option[] = [];
  const pending = [...wanted];
  for (let text = pending.shift(); text !== undefined; text = pending.shift()) {
    const option = await list.find(text);
    if (option) {
      picked.push(option);
      if (!list.showsOption(option)) await list.pick(option);
    } else if (mayBeSeveral && text.includes(",") && wanted.length == 1) {
      // A list that tells nobody that it takes several choices has a string in the schema.
      pending.push(
        ...text
          .split(",")
          .map((each) => each.trim())
          .filter(Boolean),
      );
    } else return { picked, ...list.miss(text) };
  }
  await list.removeAllBut(picked);
  return { picked };
}

/** Gives the wanted option, if the open list has it now. */
type Look = () => Option | undefined;

class DrawnList {
  private readonly popups: Popups;
  /** Every option met so far, for the answer to a miss. */
  private readonly met = new Map<string, Option>();
  /** What the list showed before we touched it. */
  private readonly showedBefore: string[];
  private wasSelected: string[] = [];
  private hasOpened = false;

  constructor(
    private readonly widget: HTMLElement,
    private readonly driver: PageDriver,
    scope: Scope,
  ) {
    this.popups = new Popups(widget, driver, scope);
    this.showedBefore = shownIn(widget);
  }

  /** The options in the open list. Where none has the role, each line of the popup is one. */
  private options(): Option[] {
    const view = new Viewpoint();
    const popups = this.popups.shown();
    const withRole = popups
      .flatMap((popup) => [...all(OPTION, popup), ...slottedOptionsIn(popup)])
      .filter((each) => view.isInSight(each) && boxOf(each).height > 0);
    const found =
      withRole.length > 0
        ? withRole.map(optionOf)
        : popups.flatMap(linesAsOptions).filter(({ element }) => view.isInSight(element));
    return found.filter(
      ({ element, label }) =>
        label &&
        !isPrompt(label) &&
        !ancestry(element, 2).some(
          (each) => isDisabled(each) || /(^|[ -])disabled\b/.test(namesOf(each)),
        ),
    );
  }

  private isOpen = (): boolean => this.popups.shown().length > 0;

  private async open(): Promise<void> {
    const { widget, driver } = this;
    const inner = all("*", widget).find((each) => boxOf(each).width > boxOf(widget).width / 2);
    const ways = [
      () => (enter(widget), this.popups.isExpanded() || press(widget)),
      () => pressKey(widget, "ArrowDown"),
      () => press(inner ?? frameOf(widget)),
    ];
    for (const way of ways) {
      if (this.isOpen()) break;
      driver.act(way);
      await driver.pause();
      if (await driver.waitFor(this.isOpen, OPENING_MS)) break;
      // A box that takes typing may show nothing until it has some.
      if (takesTyping(widget)) break;
      await driver.settle();
      if (this.popups.isExpanded()) await driver.waitFor(this.isOpen, LOADING_MS);
    }
    this.hasOpened ||= this.isOpen();
  }

  /** Looks in the open list, then filters it by typing, and at last scrolls through it. */
  async find(wanted: string): Promise<Option | undefined> {
    const look = () => {
      const options = this.options();
      // A lone line such as "No results" is no option.
      const areReal = options.length > 1 || options.some(({ element }) => matches(element, OPTION));
      if (areReal) for (const option of options) this.met.set(option.label, option);
      return choiceFor(options, wanted);
    };
    const already = choiceFor(
      textsShownBy(this.widget).map(({ text, element }) => ({
        label: text,
        value: text,
        element: element as HTMLElement,
      })),
      wanted,
    );
    if (already) return already;
    await this.open();
    let found = look();
    const filter = this.filterBox();
    if (!found && filter) {
      found = await this.filterBy(filter, wanted, look);
      // The start of the words may still bring up the nearest choices.
      if (found || this.met.size > 0 || wanted.length <= 3) return found;
      found = await this.filterBy(filter, wanted.slice(0, 3), look);
      return found ?? this.filterBy(filter, wanted, look);
    }
    if (found) return found;
    // The options may be on their way, or an earlier choice may be about to replace them.
    await this.driver.settle();
    found = await this.driver.waitFor(
      look,
      this.met.size > 0 || !this.hasOpened ? 0 : LOADING_MS / 2,
    );
    return found ?? this.scrollFor(look);
  }

  private filterBox(): Control | undefined {
    const around = [frameOf(this.widget), ...this.popups.shown()];
    const active = focused();
    const boxes = [this.widget, ...around.flatMap((each) => all(TEXT_BOX, each))];
    const view = new Viewpoint();
    return boxes
      .filter(takesTyping)
      .find((box) => box == this.widget || box == active || view.isUsable(box));
  }

  private async filterBy(box: Control, text: string, look: Look): Promise<Option | undefined> {
    this.driver.act(() => (enter(box), type(box, text)));
    await this.driver.settle();
    const found = await this.driver.waitFor(look, OPENING_MS);
    this.hasOpened ||= this.isOpen();
    return found;
  }

  /** A long list may draw only the options in view. */
  private async scrollFor(look: Look): Promise<Option | undefined> {
    const scroller = ancestry(this.options()[0]?.element ?? null, 8).find(
      (each) =>
        each.scrollHeight > each.clientHeight + 20 && getComputedStyle(each).overflowY != "visible",
    );
    const drawnHeight = this.options().reduce((sum, { element }) => sum + element.offsetHeight, 0);
    if (!scroller || drawnHeight > 0.8 * scroller.scrollHeight) return undefined;
    let top = 0;
    for (
      let page = 0;
      page < MOST_PAGES && top < scroller.scrollHeight && this.driver.mayGoOn();
      page++
    ) {
      const known = this.met.size;
      const isNew = top != scroller.scrollTop;
      this.driver.act(() => scroller.scrollTo({ top, behavior: "instant" }));
      if (isNew) await this.driver.waitFor(() => look() ?? this.met.size > known, OPENING_MS);
      const found = look();
      if (found) return found;
      // The next page begins at the last option drawn, which may lie well below the view.
      const last = this.options().at(-1)?.element ?? scroller;
      const drawnTo = scroller.scrollTop + boxOf(last).top - boxOf(scroller).top;
      top = Math.max(top + scroller.clientHeight / 2, drawnTo);
    }
    return undefined;
  }

  async pick(option: Option): Promise<void> {
    const before = String(shownIn(this.widget));
    this.driver.act(() => hover(option.element));
    await this.driver.pause();
    // A list may draw its options anew at any moment.
    const current = () =>
      option.element.isConnected ? option : choiceFor(this.options(), option.label);
    const { element } = (await this.driver.waitFor(current, LOADING_MS)) ?? option;
    // A person's click lands on the words, and bubbles up from there.
    const target = linesOf(element, { standsAlone: () => true })[0]?.element ?? element;
    this.driver.act(() => press(target as HTMLElement));
    await this.driver.pause();
    const hasChanged = () => String(shownIn(this.widget)) != before;
    if (takesTyping(this.widget) || !(await this.driver.waitFor(hasChanged, OPENING_MS)))
      await this.driver.settle();
    const isClosing = matches(this.widget, "[aria-expanded]") && !this.popups.isExpanded();
    if (isClosing) await this.driver.waitFor(() => !this.isOpen(), 700);
    this.wasSelected = this.options()
      .filter(
        (option) =>
          closest(option.element, "[aria-multiselectable=true]") &&
          matches(option.element, "[aria-selected=true]"),
      )
      .map(({ label }) => label);
  }

  showsOption({ label, value }: Option): boolean {
    const shown = textsShownBy(this.widget).map(({ text }) => text);
    const typed = takesTyping(this.widget) ? [] : shownIn(this.widget);
    return [...shown, ...typed].some(
      (text) =>
        text == label ||
        text == value ||
        (!this.met.has(text) && text.split(/, ?/).includes(label)),
    );
  }

  /** The choices that were there before and still are. A list of one choice has replaced its own. */
  private stale(picked: Option[]): string[] {
    const items = (texts: string[]) =>
      texts
        .filter((text) => !picked.some(({ label }) => label == text))
        .flatMap((text) => (this.met.has(text) ? text : text.split(/, ?/)));
    const before = items(this.showedBefore);
    const isPicked = (text: string) =>
      picked.some(({ label, value }) => value == text || label.includes(text));
    return items(shownIn(this.widget)).filter((text) => before.includes(text) && !isPicked(text));
  }

  async removeAllBut(picked: Option[]): Promise<void> {
    const { widget, driver } = this;
    for (const text of this.stale(picked)) {
      const isGone = () => !this.stale(picked).includes(text);
      const button = removeButtonFor(text, widget, picked.length == 0);
      if (button) driver.act(() => press(button));
      else if (picked.length == 0 && takesTyping(widget)) {
        driver.act(
          () => (enter(widget), widget.value ? type(widget, "") : pressKey(widget, "Backspace")),
        );
      }
      await driver.settle();
      if (isGone()) continue;
      await this.open();
      const option = choiceFor(this.options(), text);
      if (option) await this.pick(option);
    }
  }

  close(): Promise<void> {
    return this.popups.close(this.isOpen);
  }

  /** Whether the closed list shows these choices, and no others. */
  shows(picked: Option[]): boolean {
    const shown = shownIn(this.widget);
    const labels = picked.map(({ label }) => label);
    if (labels.length > 0 && String([...labels].sort()) == String([...this.wasSelected].sort()))
      return true;
    if (this.stale(picked).length > 0) return false;
    const text = shown.join(", ");
    if (shown.some((each) => this.met.has(each) && !labels.includes(each))) return false;
    if (picked.every(({ label, value }) => text.includes(label) || shown.includes(value)))
      return true;
    // A list may show its one choice in short, such as "+44" for "United Kingdom (+44)".
    return picked.length == 1 && text != "" && labels[0]!.includes(text);
  }

  refusalOf(picked: Option[]): Outcome {
    const shown = shownIn(this.widget).join(", ");
    if (picked.length > 1 && picked.at(-1)!.label == shown)
      return { fault: "takes only one choice" };
    // The page may hold the choice and show it in a way that we cannot read, so the person must look.
    return { fault: `the page shows "${shown}" in its place`, isUnfillable: shown == "" };
  }

  miss(wanted: string): Outcome {
    if (this.met.size > 0) return { fault: missOf([...this.met.values()], wanted) };
    const isUnfillable = !this.hasOpened && !takesTyping(this.widget);
    return { fault: "the list offers no such choice", isUnfillable };
  }
}

/** A custom element's options stand in the page, and are shown through a slot in its popup. */
const slottedOptionsIn = (popup: HTMLElement): HTMLElement[] =>
  all<HTMLSlotElement>("slot", popup)
    .flatMap((slot) => slot.assignedElements({ flatten: true }) as HTMLElement[])
    .flatMap((each) => (matches(each, OPTION) ? each : all(OPTION, each)));

const linesAsOptions = (popup: HTMLElement): Option[] =>
  linesOf(popup, { standsAlone: (each) => getComputedStyle(each).display != "inline" })
    .filter(
      ({ element }) => !closest(element, "[role=status],[role=alert],[role=tooltip],[aria-live]"),
    )
    .map(({ text, element }) => ({
      label: text,
      value: attribute(element, "data-value") || text,
      element: element as HTMLElement,
    }));

/** The cross on a choice's chip, or else the one that empties the whole list. */
function removeButtonFor(
  text: string,
  widget: HTMLElement,
  mayEmpty: boolean,
): HTMLElement | undefined {
  const frame = frameOf(widget);
  const shown = textsShownBy(widget);
  const chip = shown.find((each) => each.text == text)?.element ?? null;
  const holdsNoOther = (each: Element) =>
    shown.every((other) => other.text == text || !contains(each, other.element));
  const places = ancestry(chip, 4).filter(
    (each) => contains(frame, each) && each != frame && holdsNoOther(each),
  );
  return [...places, ...(mayEmpty ? [frame] : [])]
    .flatMap((place) => all("*", place))
    .filter((each) => !chip || !contains(each, chip))
    .find((each) =>
      REMOVES.test(
        `${namesOf(each)} ${attribute(each, "aria-label")} ${attribute(each, "title")}`.toLowerCase(),
      ),
    );
}

// Working a calendar as a person does: open it, turn to the month, and press the day.

import { captionOf, joined, linesOf } from "../page/text";
import { isInSight, isShown } from "../page/visibility";
import {
  all,
  ancestry,
  attribute,
  attributeNames,
  closest,
  matches,
  namesOf,
} from "../platform/dom";
import { Scope } from "../platform/scope";
import { type Day, daysOfOneMonth, monthNamedIn } from "./dates";
import type { Outcome, PageDriver } from "./driver";
import { type Control, CONTROLS } from "./form";
import { announceChange, commit, enter, press, pressKey, setValue, type } from "./gestures";
import { Popups } from "./popups";
import { languages } from "./values";
import { isDisabled } from "./widgets";

const OPENING_MS = 400;
const TURNING_MS = 600;
const FAR_MONTHS = 24;
const MOST_ZOOM_STEPS = 20;
const BACK = /prev|arrow-left|chevron-left|[‹«<←]/;
const FORWARD = /next|arrow-right|chevron-right|[›»>→]/;
const BY_YEARS = /year|super|double|fast|d-arrow|[«»]/;
const CONFIRMS = /^(ok|apply|done|confirm|set)$/i;

/** The month that a calendar shows. */
interface MonthView {
  popup: HTMLElement;
  year: number;
  month: number;
  /** The first of the month comes first. */
  days: HTMLElement[];
}

/** Undefined if no calendar opens. Without `insists`, only the focus and one press may open it. */
export async function chooseDay(
  face: HTMLElement,
  day: Day,
  driver: PageDriver,
  insists: boolean,
): Promise<Outcome | undefined> {
  const scope = new Scope();
  const popups = new Popups(face, driver, scope);
  const look = () => popups.shown().map(monthIn).find(Boolean);
  const pressDay = async (number: number) => {
    await driver.waitFor(() => !popups.isMoving(), TURNING_MS);
    const cell = look()?.days[number - 1];
    if (cell) driver.act(() => press(cell));
    await driver.settle();
  };
  try {
    const button = insists ? buttonBeside(face) : undefined;
    const ways = [() => enter(face), () => press(face), ...(button ? [() => press(button)] : [])];
    for (const way of ways) {
      if (look()) break;
      driver.act(way);
      await driver.settle();
      if (insists && way != ways[0]) await driver.waitFor(look, OPENING_MS);
    }
    const first = look();
    if (!first) return undefined;

    const hasLimit = endsHere(first, day);
    const isFar = Math.abs(monthsBetween(first, day)) > FAR_MONTHS;
    if (isFar && !turnerOf(first.popup, 1, true) && !yearControlOf(first))
      await zoomTo(day, popups, driver);
    const hasArrived = await turnTo(day, look, driver);
    const isUnfillable = !hasArrived && !hasLimit && monthsBetween(first, look() ?? first) == 0;
    if (hasArrived) {
      await pressDay(day.day);
      const confirm = all("button", look()?.popup ?? face).find((each) =>
        CONFIRMS.test(captionOf(each)),
      );
      if (confirm) driver.act(() => press(confirm));
    }
    await popups.close(() => !!look());
    return { fault: "the calendar does not offer this day", isUnfillable };
  } finally {
    scope.end();
  }
}

/** Whether its arrows show that it goes no further towards the day. If not, we failed to turn it. */
function endsHere(view: MonthView, day: Day): boolean {
  const distance = monthsBetween(view, day);
  const turner = turnerOf(view.popup, distance, false);
  if (!turner) return !!turnerOf(view.popup, -distance);
  return isDisabled(turner) || /disabled/.test(namesOf(turner));
}

/** The button in a date box's wrapper, which has no words and opens its calendar. */
function buttonBeside(face: HTMLElement): HTMLElement | undefined {
  return ancestry(face, 5)
    .filter(
      (each) =>
        !matches(each, "form") && all(`:is(${CONTROLS}):not([type=hidden])`, each).length < 2,
    )
    .flatMap((each) => all("button[type=button],[role=button],img[class*=trigger]", each))
    .find(
      (each) =>
        isShown(each) &&
        /calendar|date|picker/i.test(
          `${namesOf(each)} ${attribute(each, "aria-label")} ${attribute(each, "title")}`,
        ),
    );
}

function monthIn(popup: HTMLElement): MonthView | undefined {
  const lines = linesOf(popup, { standsAlone: () => true });
  const places = daysOfOneMonth(lines.map(({ text }) => text));
  if (!places) return undefined;
  const chosen = all<Control>("select,input", popup)
    .filter(isShown)
    .map((control) =>
      control.options
        ? (control.options[control.options.selectedIndex]?.label ?? "")
        : control.value,
    );
  // A note for screen readers may tell the chosen day, which need not be in this month.
  const above = lines
    .slice(0, places[0])
    .filter(({ element }) => !closest(element, "[aria-live]") || isInSight(element, popup));
  const heading = [...chosen, joined(above)].join(" ");
  const month = monthNamedIn(heading, languages());
  const year = Number(/\b[12]\d{3}(?!\d)/.exec(heading)?.[0]);
  const days = places.map((at) => lines[at]!.element as HTMLElement);
  return month && year ? { popup, year, month, days } : undefined;
}

const monthsBetween = (from: Omit<Day, "day">, to: Omit<Day, "day">) =>
  12 * (to.year - from.year) + to.month - from.month;

async function turnTo(
  day: Day,
  look: () => MonthView | undefined,
  driver: PageDriver,
): Promise<boolean> {
  for (let view = look(); view && driver.mayGoOn();) {
    const from = view;
    const distance = monthsBetween(from, day);
    if (distance == 0) return true;
    const yearControl = from.year != day.year ? yearControlOf(from) : undefined;
    const yearTurner = Math.abs(distance) >= 12 && turnerOf(from.popup, distance, true);
    const turner = yearTurner || turnerOf(from.popup, distance, false);
    const moves = [
      ...(yearControl ? [() => setYear(yearControl, day.year)] : []),
      ...(turner ? [() => press(turner)] : []),
    ];
    const turned = () => {
      const next = look();
      return next && monthsBetween(from, next) != 0 ? next : undefined;
    };
    view = undefined;
    for (const move of moves) {
      driver.act(move);
      await driver.pause();
      // The year's arrows may turn only a table of months beside the days.
      const month = yearTurner && !turned() && monthCellIn(from.popup, day.month);
      if (month && isInSight(month)) driver.act(() => press(month));
      view = await driver.waitFor(turned, TURNING_MS);
      if (view) break;
    }
  }
  return false;
}

function monthCellIn(popup: HTMLElement, month: number): HTMLElement | undefined {
  const cells = linesOf(popup, { standsAlone: () => true }).filter(
    ({ text }) => !/\d{4}/.test(text) && monthNamedIn(text, languages()),
  );
  return cells.length >= 12 ? (cells.slice(-12)[month - 1]!.element as HTMLElement) : undefined;
}

/** Many a calendar shows its years, or its months, when its heading is pressed. */
async function zoomTo({ year, month }: Day, popups: Popups, driver: PageDriver): Promise<void> {
  const linesNow = () =>
    popups.shown().flatMap((popup) => linesOf(popup, { standsAlone: () => true }));
  const textNow = () => joined(linesNow());
  let hasYear = false;
  for (let step = 0; step < MOST_ZOOM_STEPS && driver.mayGoOn(); step++) {
    const lines = linesNow();
    const years = lines.filter(({ text }) => /^\d{4}年?$/.test(text));
    let target: Element | undefined;
    if (years.length > 8 && !hasYear) {
      target = years.findLast(({ text }) => parseInt(text) == year)?.element;
      hasYear = !!target;
      target ??= turnerOf(popups.shown()[0]!, year - parseInt(years.at(-1)!.text));
    } else if (!hasYear)
      target = lines.find(
        ({ text, element }) => /\b[12]\d{3}/.test(text) && isInSight(element),
      )?.element;
    else
      target = popups
        .shown()
        .map((popup) => monthCellIn(popup, month))
        .find(Boolean);
    if (!target) return;
    const before = textNow();
    driver.act(() => press(target as HTMLElement));
    if (!(await driver.waitFor(() => textNow() != before, TURNING_MS))) return;
    await driver.waitFor(() => !popups.isMoving(), TURNING_MS);
  }
}

/** The arrow that turns the calendar towards a month that lies `distance` months ahead. */
function turnerOf(
  popup: HTMLElement,
  distance: number,
  byYears?: boolean,
): HTMLElement | undefined {
  const direction = distance < 0 ? BACK : FORWARD;
  return all("button,a,span,div,th,[role=button]", popup).find((each) => {
    const text = each.textContent.trim();
    if (/\d/.test(text) || !isShown(each)) return false;
    const hints = attributeNames(each)
      .filter((name) => /^(data-|aria-label$|title$)/.test(name))
      .map((name) => attribute(each, name));
    const words = [namesOf(each), ...hints, text].join(" ").toLowerCase();
    const isInAnother = ancestry(each.parentElement, 2).some((outer) => matches(outer, "button,a"));
    return (
      direction.test(words) &&
      (byYears === undefined || BY_YEARS.test(words) == byYears) &&
      !isInAnother &&
      all("button,a", each).length == 0
    );
  });
}

const yearControlOf = ({ popup, year }: MonthView) =>
  all<Control>("select,input", popup).find((each) => isShown(each) && each.value == String(year));

function setYear(control: Control, year: number): void {
  if (!control.options) {
    type(control, String(year));
    pressKey(control, "Enter");
    return void commit(control);
  }
  // A list of years may reach only a few years each way, and is drawn anew around the one chosen.
  const distance = ({ value }: HTMLOptionElement) => Math.abs(Number(value) - year);
  const [nearest] = [...control.options].sort((one, other) => distance(one) - distance(other));
  setValue(control, nearest!.value);
  announceChange(control);
}

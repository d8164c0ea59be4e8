// Putting one value into one field, as a person would.

import { isShown } from "../page/visibility";
import { all, attribute, closest, documentOf, focused, matches } from "../platform/dom";
import { sleep } from "../platform/scope";
import { chooseDay } from "./calendars";
import { choiceFor } from "./choices";
import { sectionsOf, unitOf } from "./date_fields";
import { type Day, formatDay, parseDay } from "./dates";
import type { Outcome, PageDriver } from "./driver";
import type { Control } from "./form";
import { announceChange, commit, enter, leave, press, pressKey } from "./gestures";
import { replaceSelection, setValue, type, typeCharacter, typeKey } from "./gestures";
import { chooseInList } from "./lists";
import { labelElementsOf, labelOf } from "./labels";
import type { Field, Value } from "./model";
import { isRowOfStars, ratingOf, starsOf } from "./roleless";
import { meansTheSame } from "./same_text";
import { asTyped, holds, isBlank, meansNoChoice, optionsOf, shownIn, textsOf } from "./values";
import { valueOf } from "./values";
import { codeModelOf, editableIn, isChecked, LIST, takesTyping } from "./widgets";

const UNFOLDING_MS = 1000;
const MOST_KEYS = 40;
const MOST_SLIDER_STEPS = 1000;

export async function put(field: Field, value: Value, driver: PageDriver): Promise<Outcome> {
  const { kind, controls, widget, unfolder } = field;
  if (unfolder && value !== "") {
    driver.act(() => press(unfolder));
    if (!(await driver.waitFor(() => isShown(controls[0]), UNFOLDING_MS)))
      return { isUnfillable: true };
  }
  // A page may answer even an unchanged value by loading other fields anew. A search must run again.
  if (!driver.isSearching && needsNoChange(field, value)) return {};
  if (kind == "editor") return putIntoEditor(field, String(value), driver);
  if (kind == "list") return putIntoList(field, value, driver);
  if (controls[0].options) return putIntoSelect(field, value, driver);
  if (/choice|boolean/.test(kind)) return putIntoToggles(field, value, driver);
  if (widget && isRowOfStars(widget)) return pressStar(widget, Number(value), driver);
  if (widget && kind == "number") return moveSlider(widget, Number(value), driver);
  const day =
    (kind == "text" && !driver.isSearching) || field.date ? parseDay(String(value)) : undefined;
  return day ? putDay(field, day, driver) : putText(field, value, driver);
}

/** Widgets that choose have a test of their own, as they may show one thing and hold another. */
function needsNoChange(field: Field, value: Value): boolean {
  if (field.widget && field.kind != "editor") return false;
  return field.controls[0].options ? holds(field, value) : valueOf(field) === String(value);
}

async function putText(field: Field, value: Value, driver: PageDriver): Promise<Outcome> {
  const texts = [value].flat();
  const boxes =
    field.widget && matches(field.widget, "input") ? [field.widget as Control] : field.controls;
  for (const [at, box] of boxes.entries()) {
    const text = asTyped(field, texts[at] ?? "");
    if (!matches(box, "input,textarea")) continue;
    if (text && matches(box, LIST) && !field.date && !driver.isSearching) {
      // A suggestion with the same words may set more than the text, such as the id of a place.
      const outcome = await chooseInList(box, [text], driver, false);
      if (!outcome.fault || holds(field, value)) return {};
    }
    const before = box.value;
    driver.act(() => (enter(box), type(box, text)));
    await driver.pause();
    if (box.value == before && !meansTheSame(text, before)) await typeByKeys(box, text, driver);
    driver.act(() => {
      commit(box);
      if (driver.isSearching && !field.date) return;
      // A calendar that our focus has opened would stay, and cover the button.
      if (box.type == "text" && !matches(box, LIST)) pressKey(box, "Tab");
      leave(box);
    });
  }
  return {};
}

async function typeByKeys(box: Control, text: string, driver: PageDriver): Promise<void> {
  if (text.length > MOST_KEYS || !takesTyping(box)) return;
  box.select();
  for (const key of text) {
    // A key lands wherever the focus is, and the page may have moved that.
    if (focused() != box) return;
    driver.act(() => typeKey(box, key));
    await driver.pause();
  }
}

/** Types the day if the field says how, and else picks it in the field's calendar. */
async function putDay(field: Field, day: Day, driver: PageDriver): Promise<Outcome> {
  const face = field.widget ?? field.controls[0];
  const text = formatDay(day, "Y-M-D");
  if (field.date?.format && holds(field, text)) return {};
  const sections = sectionsOf(face);
  const canBeTyped =
    takesTyping(face) ||
    matches(face, "[type=date]") ||
    (sections.length > 0 && face != field.controls[0]);
  const typeIt = async () => {
    await putText(field, text, driver);
    await driver.settle();
    return holds(field, text);
  };
  const knowsFormat =
    !!field.date?.format || !matches(face, "input:is(:not([type]),[type=text]),button");
  if (canBeTyped && knowsFormat && (await typeIt())) return {};
  if (sections.length > 0) return typeIntoSections(sections, day, driver);
  if (knowsFormat && !field.date) return {};

  const outcome = await chooseDay(face, day, driver, !!field.date);
  if (outcome) return outcome;
  if (!canBeTyped) return { isUnfillable: true };
  await typeIt();
  return {};
}

async function typeIntoSections(
  sections: HTMLElement[],
  day: Day,
  driver: PageDriver,
): Promise<Outcome> {
  for (const section of sections.slice(0, 3)) {
    driver.act(() => enter(section));
    await driver.pause();
    for (const digit of formatDay(day, unitOf(section))) {
      driver.act(() => typeCharacter(section, digit));
      await driver.pause();
    }
  }
  driver.act(() => leave(sections.at(-1)!));
  return {};
}

async function putIntoList(field: Field, value: Value, driver: PageDriver): Promise<Outcome> {
  // A box with no roles may turn out to open a calendar.
  const day = !closest(field.widget!, LIST) && parseDay(String(value));
  const byCalendar = day && (await chooseDay(field.widget!, day, driver, false));
  if (byCalendar) return byCalendar;
  const options = optionsOf(field);
  const wanted = textsOf(value).map((text) => choiceFor(options, text)?.label ?? text);
  return chooseInList(field.widget!, wanted, driver);
}

async function putIntoSelect(field: Field, value: Value, driver: PageDriver): Promise<Outcome> {
  const { controls, widget } = field;
  const [select] = controls;
  const options = optionsOf(field);
  const texts = textsOf(value).filter(
    (text) => choiceFor(options, text) || !meansNoChoice(field, text),
  );
  const chosen = texts.map(
    (text) => choiceFor(options, text)?.element as HTMLOptionElement | undefined,
  );
  if (!widget) {
    driver.act(() => selectOnly(select, chosen));
    return {};
  }

  // A widget may keep a state of its own, which only a click changes.
  const words = texts.map((text) => choiceFor(options, text)?.label ?? text);
  const isShownAsWanted = () => String([...shownIn(widget)].sort()) == String([...words].sort());
  if (isShownAsWanted() && holds(field, value)) return {};
  const outcome = await chooseInList(widget, words, driver);
  const hasNotFollowed = !outcome.fault && !holds(field, value);
  if ((outcome.isUnfillable || hasNotFollowed || words.length == 0) && chosen.every(Boolean)) {
    const before = [...select.options!].filter(({ selected }) => selected);
    driver.act(() => selectOnly(select, chosen));
    await driver.settle();
    // A widget that shows no text at all is only a skin, and the <select> is what is sent.
    const isASkin = !matches(widget, LIST) && shownIn(widget).length == 0;
    if (hasNotFollowed || isShownAsWanted() || isASkin || words.length == 0) return {};
    driver.act(() => selectOnly(select, before));
  }
  return { fault: outcome.fault, isUnfillable: outcome.isUnfillable };
}

function selectOnly(select: Control, chosen: unknown[]): void {
  const options = [...select.options!];
  const blank = select.multiple || chosen.length > 0 ? undefined : options.find(isBlank);
  enter(select);
  for (const option of options) option.selected = chosen.includes(option) || option == blank;
  announceChange(select);
  leave(select);
}

async function putIntoToggles(field: Field, value: Value, driver: PageDriver): Promise<Outcome> {
  const { kind, controls } = field;
  const options = optionsOf(field);
  const chosen = textsOf(value).map((text) => choiceFor(options, text)?.element);
  const wanted = controls.filter((each) =>
    kind == "boolean" ? value === true : chosen.includes(each),
  );
  if (holds(field, value)) return {};
  const [first = controls[0]] = wanted;
  driver.act(() => enter(first));
  for (const toggle of controls) {
    const isWanted = wanted.includes(toggle);
    // Frameworks listen for the click. No click clears a radio.
    if (kind == "choice" ? isWanted : isChecked(toggle) != isWanted) {
      driver.act(() => pressToggle(toggle));
      await driver.pause();
    } else if (kind == "choice" && wanted.length == 0 && isSentAsItStands(toggle))
      toggle.checked = false;
  }
  driver.act(() => leave(first));
  await driver.pause();
  // A person presses the label of a hidden radio, and a page may listen to that alone.
  const [label] = labelElementsOf(first);
  if (kind == "choice" && wanted.length > 0 && label && !holds(field, value))
    driver.act(() => press(label));
  return {};
}

/** A script that sends the form would keep a radio's value, though we unchecked the radio. */
const isSentAsItStands = ({ form, localName }: Control) =>
  localName == "input" && !!form && matches(form, "[action],[method]");

function pressToggle(toggle: Control): void {
  if (!matches(toggle, "input")) return press(toggle);
  // A star may be a button in the label of a hidden radio, and only that button is listened to.
  const star = labelElementsOf(toggle)
    .flatMap((label) => all("button", label))
    .find((button) => attribute(button, "aria-label") == labelOf(toggle));
  if (star) press(star);
  else toggle.click();
}

async function moveSlider(
  slider: HTMLElement,
  wanted: number,
  driver: PageDriver,
): Promise<Outcome> {
  const position = () => Number(attribute(slider, "aria-valuenow"));
  const direction = Math.sign(wanted - position());
  const keys = direction > 0 ? ["ArrowRight", "ArrowUp"] : ["ArrowLeft", "ArrowDown"];
  const isShort = () => (wanted - position()) * direction > 0;
  const start = position();
  driver.act(() => enter(slider));
  for (const key of keys) {
    for (let step = 0; step < MOST_SLIDER_STEPS && isShort(); step++) {
      const before = position();
      driver.act(() => pressKey(slider, key));
      await driver.pause();
      if (!(await driver.waitFor(() => position() != before, 200))) break;
    }
  }
  driver.act(() => leave(slider));
  return { isUnfillable: position() == start };
}

async function pressStar(row: HTMLElement, wanted: number, driver: PageDriver): Promise<Outcome> {
  // Where a rating can be taken back at all, a second press on its star does so.
  const star = starsOf(row)[(wanted || ratingOf(row)) - 1];
  if (!star || wanted == ratingOf(row)) return {};
  driver.act(() => press(star));
  await driver.settle();
  return { isUnfillable: ratingOf(row) != wanted };
}

async function putIntoEditor(field: Field, text: string, driver: PageDriver): Promise<Outcome> {
  const widget = field.widget!;
  const [control] = field.controls;
  // An editor writes its own markup here when it changes or the form is sent.
  if (control != widget) setValue(control, text);
  const model = codeModelOf(widget);
  if (model) driver.act(() => model.setValue(text));
  else {
    const editable = editableIn(widget)!;
    driver.act(() => {
      enter(editable);
      documentOf(editable).getSelection()?.selectAllChildren(editable);
    });
    await sleep(50); // Editors learn of a selection by an event, which some of them throttle.
    driver.act(() => replaceSelection(editable, text));
    await driver.settle();
    driver.act(() => leave(editable));
  }
  return { fault: "the editor did not take this text" };
}

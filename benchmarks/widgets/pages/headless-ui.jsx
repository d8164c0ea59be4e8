import * as Ui from "@headlessui/react";
import { show, toggled, useAnswers, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";
import "./unstyled.css";

function List({ label, options, ...state }) {
  const chosen = options.filter(({ value }) => [state.value].flat().includes(value));
  return (
    <Ui.Field>
      <Ui.Label>{label}</Ui.Label>
      <Ui.Listbox {...state}>
        <Ui.ListboxButton>
          {chosen.map(({ label }) => label).join(", ") || "Choose one"}
        </Ui.ListboxButton>
        <Ui.ListboxOptions anchor="bottom">
          {options.map(({ value, label }) => (
            <Ui.ListboxOption key={value} value={value}>
              {label}
            </Ui.ListboxOption>
          ))}
        </Ui.ListboxOptions>
      </Ui.Listbox>
    </Ui.Field>
  );
}

function Page() {
  const first = {
    select: null,
    long: null,
    multiple: FIRST_EXTRAS,
    autocomplete: null,
    checkboxes: [],
  };
  const [it, set, submit] = useAnswers(first, ({ autocomplete }) => ({
    autocomplete: autocomplete?.value,
  }));
  const [towns, search] = useTowns();
  return (
    <form onSubmit={submit}>
      <Ui.Field>
        <Ui.Label>Full name</Ui.Label>
        <Ui.Input onChange={(event) => set("text")(event.target.value)} />
      </Ui.Field>
      <List
        label="Service"
        name="service"
        options={SERVICES}
        value={it.select}
        onChange={set("select")}
      />
      <List label="Plot" options={PLOTS} value={it.long} onChange={set("long")} />
      <List
        label="Extras"
        options={EXTRAS}
        value={it.multiple}
        onChange={set("multiple")}
        multiple
      />
      <Ui.Field>
        <Ui.Label>Town</Ui.Label>
        <Ui.Combobox value={it.autocomplete} onChange={set("autocomplete")}>
          <Ui.ComboboxInput
            displayValue={(town) => town?.label ?? ""}
            onChange={(event) => search(event.target.value)}
          />
          <Ui.ComboboxOptions anchor="bottom">
            {towns.map((town) => (
              <Ui.ComboboxOption key={town.value} value={town}>
                {town.label}
              </Ui.ComboboxOption>
            ))}
          </Ui.ComboboxOptions>
        </Ui.Combobox>
      </Ui.Field>
      <Ui.RadioGroup aria-label="Time" onChange={set("radios")}>
        {TIMES.map(({ value, label }) => (
          <Ui.Radio key={value} value={value}>
            {label}{" "}
          </Ui.Radio>
        ))}
      </Ui.RadioGroup>
      <Ui.Fieldset>
        <Ui.Legend>Tools</Ui.Legend>
        {TOOLS.map(({ value, label }) => (
          <Ui.Field key={value}>
            <Ui.Checkbox
              onChange={(isOn) => set("checkboxes")(toggled(it.checkboxes, value, isOn))}
            />
            <Ui.Label>{label}</Ui.Label>
          </Ui.Field>
        ))}
      </Ui.Fieldset>
      <Ui.Field>
        <Ui.Label>Locked gate</Ui.Label>
        <Ui.Switch onChange={set("switch")} />
      </Ui.Field>
      <button>Book</button>
    </form>
  );
}

show(<Page />);

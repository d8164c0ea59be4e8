import * as Ui from "@fluentui/react-components";
import { DatePicker } from "@fluentui/react-datepicker-compat";
import { show, toggled, useAnswers, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, isoDay, PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";

const options = (choices) =>
  choices.map(({ value, label }) => (
    <Ui.Option key={value} value={value}>
      {label}
    </Ui.Option>
  ));

function Page() {
  const [it, set, submit] = useAnswers(
    { multiple: FIRST_EXTRAS, checkboxes: [] },
    ({ date, calendar }) => ({ date: isoDay(date), calendar: isoDay(calendar) }),
  );
  const [towns, search] = useTowns();
  const take = (name, key) => (_, data) => set(name)(data[key]);
  return (
    <form onSubmit={submit} style={{ display: "grid", gap: "1em", width: "24em" }}>
      <Ui.Field label="Full name" required>
        <Ui.Input onChange={take("text", "value")} />
      </Ui.Field>
      <Ui.Field label="Plants">
        <Ui.SpinButton
          defaultValue={0}
          min={0}
          max={20}
          onChange={(_, data) => set("number")(data.value ?? data.displayValue)}
        />
      </Ui.Field>
      <Ui.Field label="Service">
        <Ui.Dropdown placeholder="What we do" onOptionSelect={take("select", "optionValue")}>
          {options(SERVICES)}
        </Ui.Dropdown>
      </Ui.Field>
      <Ui.Field label="Plot">
        <Ui.Dropdown onOptionSelect={take("long", "optionValue")}>{options(PLOTS)}</Ui.Dropdown>
      </Ui.Field>
      <Ui.Field label="Extras">
        <Ui.Dropdown
          multiselect
          defaultValue="Compost"
          defaultSelectedOptions={FIRST_EXTRAS}
          onOptionSelect={take("multiple", "selectedOptions")}
        >
          {options(EXTRAS)}
        </Ui.Dropdown>
      </Ui.Field>
      <Ui.Field label="Town">
        <Ui.Combobox
          onChange={({ target }) => search(target.value)}
          onOptionSelect={take("autocomplete", "optionValue")}
        >
          {options(towns)}
        </Ui.Combobox>
      </Ui.Field>
      <Ui.Field label="Time">
        <Ui.RadioGroup onChange={take("radios", "value")}>
          {TIMES.map((each) => (
            <Ui.Radio key={each.value} {...each} />
          ))}
        </Ui.RadioGroup>
      </Ui.Field>
      <fieldset>
        <legend>Tools</legend>
        {TOOLS.map(({ value, label }) => (
          <Ui.Checkbox
            key={value}
            label={label}
            onChange={(_, { checked }) => set("checkboxes")(toggled(it.checkboxes, value, checked))}
          />
        ))}
      </fieldset>
      <Ui.Switch label="Locked gate" onChange={take("switch", "checked")} />
      <Ui.Field label="Urgency">
        <Ui.Rating onChange={take("rating", "value")} />
      </Ui.Field>
      <Ui.Field label="Hours">
        <Ui.Slider defaultValue={0} max={10} onChange={take("slider", "value")} />
      </Ui.Field>
      <Ui.Field label="First visit">
        <DatePicker allowTextInput placeholder="Select a date..." onSelectDate={set("date")} />
      </Ui.Field>
      <Ui.Field label="Last visit">
        <DatePicker placeholder="Select a date..." onSelectDate={set("calendar")} />
      </Ui.Field>
      <Ui.Button type="submit">Book</Ui.Button>
    </form>
  );
}

show(
  <Ui.FluentProvider theme={Ui.webLightTheme}>
    <Page />
  </Ui.FluentProvider>,
);

import * as Ui from "react-aria-components";
import { show, useAnswers, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";
import "./unstyled.css";

const POPUP = { background: "white", border: "1px solid", overflow: "auto" };

const Options = ({ options }) => (
  <Ui.Popover style={POPUP}>
    <Ui.ListBox items={options}>
      {({ value, label }) => <Ui.ListBoxItem id={value}>{label}</Ui.ListBoxItem>}
    </Ui.ListBox>
  </Ui.Popover>
);

const List = ({ label, options, ...more }) => (
  <Ui.Select {...more}>
    <Ui.Label>{label}</Ui.Label>
    <Ui.Button>
      <Ui.SelectValue />
      <span aria-hidden="true">▼</span>
    </Ui.Button>
    <Options options={options} />
  </Ui.Select>
);

const Sections = () => (
  <Ui.DateInput>{(segment) => <Ui.DateSegment segment={segment} />}</Ui.DateInput>
);

function Page() {
  const [it, set, submit] = useAnswers({ multiple: FIRST_EXTRAS }, ({ date, calendar }) => ({
    date: date?.toString(),
    calendar: calendar?.toString(),
  }));
  const [towns, search] = useTowns();
  return (
    <Ui.Form onSubmit={submit}>
      <Ui.TextField isRequired onChange={set("text")}>
        <Ui.Label>Full name</Ui.Label>
        <Ui.Input />
      </Ui.TextField>
      <Ui.NumberField minValue={1} maxValue={20} onChange={set("number")}>
        <Ui.Label>Plants</Ui.Label>
        <Ui.Group>
          <Ui.Button slot="decrement">-</Ui.Button>
          <Ui.Input />
          <Ui.Button slot="increment">+</Ui.Button>
        </Ui.Group>
      </Ui.NumberField>
      <List label="Service" options={SERVICES} onChange={set("select")} />
      <List label="Plot" options={PLOTS} onChange={set("long")} />
      <List
        label="Extras"
        options={EXTRAS}
        selectionMode="multiple"
        value={it.multiple}
        onChange={set("multiple")}
      />
      <Ui.ComboBox
        items={towns}
        allowsEmptyCollection
        onInputChange={search}
        onChange={set("autocomplete")}
      >
        <Ui.Label>Town</Ui.Label>
        <div>
          <Ui.Input />
          <Ui.Button>▼</Ui.Button>
        </div>
        <Options />
      </Ui.ComboBox>
      <Ui.RadioGroup onChange={set("radios")}>
        <Ui.Label>Time</Ui.Label>
        {TIMES.map(({ value, label }) => (
          <Ui.Radio key={value} value={value}>
            {label}
          </Ui.Radio>
        ))}
      </Ui.RadioGroup>
      <Ui.CheckboxGroup onChange={set("checkboxes")}>
        <Ui.Label>Tools</Ui.Label>
        {TOOLS.map(({ value, label }) => (
          <Ui.Checkbox key={value} value={value}>
            {label}
          </Ui.Checkbox>
        ))}
      </Ui.CheckboxGroup>
      <Ui.Switch onChange={set("switch")}>Locked gate</Ui.Switch>
      <Ui.Slider defaultValue={0} maxValue={10} onChange={set("slider")}>
        <Ui.Label>Hours</Ui.Label>
        <Ui.SliderOutput />
        <Ui.SliderTrack style={{ height: 20 }}>
          <Ui.SliderThumb style={{ width: 20, height: 20, background: "gray" }} />
        </Ui.SliderTrack>
      </Ui.Slider>
      <Ui.DateField onChange={set("date")}>
        <Ui.Label>First visit</Ui.Label>
        <Sections />
      </Ui.DateField>
      <Ui.DatePicker onChange={set("calendar")}>
        <Ui.Label>Last visit</Ui.Label>
        <Ui.Group>
          <Sections />
          <Ui.Button>▼</Ui.Button>
        </Ui.Group>
        <Ui.Popover style={POPUP}>
          <Ui.Calendar>
            <Ui.Button slot="previous">◀</Ui.Button>
            <Ui.Heading />
            <Ui.Button slot="next">▶</Ui.Button>
            <Ui.CalendarGrid>{(date) => <Ui.CalendarCell date={date} />}</Ui.CalendarGrid>
          </Ui.Calendar>
        </Ui.Popover>
      </Ui.DatePicker>
      <Ui.Button type="submit">Book</Ui.Button>
    </Ui.Form>
  );
}

show(<Page />);

import { Checkbox, RadioGroup, Select, Slider, Switch } from "radix-ui";
import { show, toggled, useAnswers } from "./react.jsx";
import { PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";
import "./unstyled.css";

const List = ({ id, label, options, onChange }) => (
  <div>
    <label htmlFor={id}>{label}</label>
    <Select.Root onValueChange={onChange}>
      <Select.Trigger id={id}>
        <Select.Value placeholder="None yet" />
        <Select.Icon />
      </Select.Trigger>
      <Select.Portal>
        <Select.Content>
          <Select.Viewport>
            {options.map(({ value, label }) => (
              <Select.Item key={value} value={value}>
                <Select.ItemText>{label}</Select.ItemText>
              </Select.Item>
            ))}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
  </div>
);

function Page() {
  const [it, set, submit] = useAnswers({ checkboxes: [] });
  return (
    <form onSubmit={submit}>
      <List id="service" label="Service" options={SERVICES} onChange={set("select")} />
      <List id="plot" label="Plot" options={PLOTS} onChange={set("long")} />
      <RadioGroup.Root aria-label="Time" onValueChange={set("radios")}>
        {TIMES.map(({ value, label }) => (
          <div key={value}>
            <RadioGroup.Item id={value} value={value} />
            <label htmlFor={value}>{label}</label>
          </div>
        ))}
      </RadioGroup.Root>
      <fieldset>
        <legend>Tools</legend>
        {TOOLS.map(({ value, label }) => (
          <label key={value}>
            <Checkbox.Root
              onCheckedChange={(isOn) => set("checkboxes")(toggled(it.checkboxes, value, isOn))}
            />
            {label}
          </label>
        ))}
      </fieldset>
      <div>
        <label htmlFor="gate">Locked gate</label>
        <Switch.Root id="gate" name="gate" onCheckedChange={set("switch")} />
      </div>
      <Slider.Root
        max={10}
        style={{ position: "relative", height: 20 }}
        onValueChange={([hours]) => set("slider")(hours)}
      >
        <Slider.Track />
        <Slider.Thumb aria-label="Hours" />
      </Slider.Root>
      <button>Book</button>
    </form>
  );
}

show(<Page />);

import * as Ui from "@mantine/core";
import "@mantine/core/styles.css";
import { DateInput, DatePickerInput } from "@mantine/dates";
import "@mantine/dates/styles.css";
import { useState } from "react";
import { show, useAnswers, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";

function Page() {
  const [it, set, submit] = useAnswers({ multiple: FIRST_EXTRAS });
  const [towns, search] = useTowns();
  const [words, setWords] = useState("");
  return (
    <Ui.Stack component="form" onSubmit={submit}>
      <Ui.TextInput
        label="Full name"
        withAsterisk
        onChange={({ target }) => set("text")(target.value)}
      />
      <Ui.NumberInput label="Plants" min={1} max={20} onChange={set("number")} />
      <Ui.Select
        label="Service"
        placeholder="What we do"
        data={SERVICES}
        onChange={set("select")}
      />
      <Ui.Select label="Plot" data={PLOTS} onChange={set("long")} />
      <Ui.MultiSelect label="Extras" data={EXTRAS} value={it.multiple} onChange={set("multiple")} />
      <Ui.Select
        label="Town"
        description="Where the garden is"
        searchable
        data={towns}
        searchValue={words}
        onSearchChange={(text) => (setWords(text), search(text))}
        onChange={set("autocomplete")}
      />
      <Ui.Radio.Group label="Time" onChange={set("radios")}>
        {TIMES.map((each) => (
          <Ui.Radio key={each.value} {...each} />
        ))}
      </Ui.Radio.Group>
      <Ui.Checkbox.Group label="Tools" onChange={set("checkboxes")}>
        {TOOLS.map((each) => (
          <Ui.Checkbox key={each.value} {...each} />
        ))}
      </Ui.Checkbox.Group>
      <Ui.Switch label="Locked gate" onChange={({ target }) => set("switch")(target.checked)} />
      <div>
        <Ui.Text>Urgency</Ui.Text>
        <Ui.Rating onChange={set("rating")} />
      </div>
      <div>
        <Ui.Text>Hours</Ui.Text>
        <Ui.Slider max={10} onChange={set("slider")} />
      </div>
      <DateInput label="First visit" onChange={set("date")} />
      <DatePickerInput label="Last visit" placeholder="Pick a date" onChange={set("calendar")} />
      <Ui.Button type="submit">Book</Ui.Button>
    </Ui.Stack>
  );
}

show(
  <Ui.MantineProvider>
    <Page />
  </Ui.MantineProvider>,
);

import * as Mui from "@mui/material";
import { DatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { show, toggled, useAnswers, useTowns } from "./react.jsx";
import { EXTRAS, FIRST_EXTRAS, PLOTS, SERVICES, TIMES, TOOLS } from "./shared.js";

const items = (options) =>
  options.map(({ value, label }) => (
    <Mui.MenuItem key={value} value={value}>
      {label}
    </Mui.MenuItem>
  ));

function Page() {
  const [it, set, submit] = useAnswers(
    { select: "", multiple: FIRST_EXTRAS, checkboxes: [] },
    ({ date }) => ({ date: date?.format("YYYY-MM-DD") }),
  );
  const [towns, search] = useTowns();
  const typed = (name) => (event) => set(name)(event.target.value);
  const given = (name) => (_, value) => set(name)(value?.value ?? value);
  return (
    <Mui.Stack component="form" spacing={2} onSubmit={submit}>
      <Mui.TextField label="Full name" required onChange={typed("text")} />
      <Mui.TextField label="Plants" type="number" onChange={typed("number")} />
      <Mui.TextField label="Service" select value={it.select} onChange={typed("select")}>
        {items(SERVICES)}
      </Mui.TextField>
      <Mui.Autocomplete
        options={PLOTS}
        onChange={given("long")}
        renderInput={(box) => <Mui.TextField {...box} label="Plot" />}
      />
      <Mui.TextField
        label="Extras"
        select
        slotProps={{ select: { multiple: true } }}
        value={it.multiple}
        onChange={typed("multiple")}
      >
        {items(EXTRAS)}
      </Mui.TextField>
      <Mui.Autocomplete
        options={towns}
        onInputChange={(_, words) => search(words)}
        onChange={given("autocomplete")}
        renderInput={(box) => (
          <Mui.TextField {...box} label="Town" helperText="Where the garden is" />
        )}
      />
      <Mui.FormControl>
        <Mui.FormLabel>Time</Mui.FormLabel>
        <Mui.RadioGroup onChange={given("radios")}>
          {TIMES.map((each) => (
            <Mui.FormControlLabel key={each.value} {...each} control={<Mui.Radio />} />
          ))}
        </Mui.RadioGroup>
      </Mui.FormControl>
      <Mui.FormControl component="fieldset">
        <Mui.FormLabel component="legend">Tools</Mui.FormLabel>
        {TOOLS.map((each) => (
          <Mui.FormControlLabel
            key={each.value}
            {...each}
            control={<Mui.Checkbox />}
            onChange={(_, isOn) => set("checkboxes")(toggled(it.checkboxes, each.value, isOn))}
          />
        ))}
      </Mui.FormControl>
      <Mui.FormControlLabel
        label="Locked gate"
        control={<Mui.Switch onChange={given("switch")} />}
      />
      <div>
        <Mui.Typography component="legend">Urgency</Mui.Typography>
        <Mui.Rating onChange={given("rating")} />
      </div>
      <div>
        <Mui.Typography id="hours">Hours</Mui.Typography>
        <Mui.Slider aria-labelledby="hours" max={10} onChange={given("slider")} />
      </div>
      <LocalizationProvider dateAdapter={AdapterDayjs}>
        <DatePicker label="First visit" onChange={set("date")} />
      </LocalizationProvider>
      <Mui.Button type="submit">Book</Mui.Button>
    </Mui.Stack>
  );
}

show(<Page />);

// react-hook-form with the widgets of MUI and Radix, none of which is a plain control.
import { Alert, Autocomplete, Button, MenuItem, TextField } from "@mui/material";
import { DatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import * as Radix from "@radix-ui/react-select";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { FormProvider, useController, useForm } from "react-hook-form";

function Request({ heading, children }) {
  const form = useForm();
  const [status, setStatus] = useState();
  const refusal = form.formState.errors.email?.message;

  async function send(values) {
    setStatus();
    const body = JSON.stringify({ ...values, day: values.day?.format("YYYY-MM-DD") });
    const response = await fetch("/api", { method: "POST", body });
    if (response.status === 400) form.setError("email", { message: (await response.json()).email[0] });
    setStatus(response.status);
  }

  return (
    <FormProvider {...form}>
      <h1>{heading}</h1>
      <form noValidate onSubmit={form.handleSubmit(send)}>
        <TextField label="Email" error={Boolean(refusal)} helperText={refusal} {...form.register("email")} />
        {children}
        <Button type="submit">Reserve</Button>
      </form>
      {status === 204 && <Alert>It is reserved for you.</Alert>}
      {status >= 500 && <Alert severity="error">Our system is down.</Alert>}
    </FormProvider>
  );
}

function Hire() {
  const style = useController({ name: "style", defaultValue: "" }).field;
  const day = useController({ name: "day", defaultValue: null }).field;
  const depot = useController({ name: "depot", defaultValue: null }).field;
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <TextField select fullWidth label="Style" {...style}>
        <MenuItem value="road">Road</MenuItem>
        <MenuItem value="cargo">Cargo</MenuItem>
      </TextField>
      <DatePicker label="Day" name="day" value={day.value} onChange={day.onChange} />
      <Autocomplete
        options={["Harbour", "Station"]}
        value={depot.value}
        onChange={(_, chosen) => depot.onChange(chosen)}
        renderInput={(props) => <TextField {...props} label="Depot" name="depot" />}
      />
    </LocalizationProvider>
  );
}

function Fitting() {
  const { value, onChange } = useController({ name: "frame", defaultValue: "" }).field;
  return (
    <Radix.Root name="frame" value={value} onValueChange={onChange}>
      <Radix.Trigger aria-label="Frame">
        <Radix.Value placeholder="Frame" />
      </Radix.Trigger>
      <Radix.Content>
        {["steel", "carbon"].map((frame) => (
          <Radix.Item key={frame} value={frame}>
            <Radix.ItemText>{frame}</Radix.ItemText>
          </Radix.Item>
        ))}
      </Radix.Content>
    </Radix.Root>
  );
}

createRoot(document.querySelector("#app")).render(
  <main>
    <nav>
      <a href="/hire">Hire</a> <a href="/fitting">Fitting</a>
    </nav>
    {location.pathname === "/hire" && <Request heading="Hire a bicycle"><Hire /></Request>}
    {location.pathname === "/fitting" && <Request heading="Book a fitting"><Fitting /></Request>}
  </main>,
);

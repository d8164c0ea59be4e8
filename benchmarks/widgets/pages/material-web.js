import "@material/web/all.js";
import { PLOTS, send, SERVICES, TIMES, TOOLS } from "./shared.js";

const options = (list) =>
  list
    .map(
      ({ value, label }) =>
        `<md-select-option value=${value}><div slot=headline>${label}</div></md-select-option>`,
    )
    .join("");
const boxes = (tag, name, list) =>
  list
    .map(
      ({ value, label }) => `<label><${tag} name=${name} value=${value}></${tag}>${label}</label>`,
    )
    .join("");

document.querySelector("#app").innerHTML = `<form style="display: grid; gap: 1em">
  <md-outlined-text-field name=text label="Full name" required></md-outlined-text-field>
  <md-outlined-text-field name=number type=number label=Plants></md-outlined-text-field>
  <md-outlined-select name=select label=Service>${options(SERVICES)}</md-outlined-select>
  <md-outlined-select name=long label=Plot>${options(PLOTS)}</md-outlined-select>
  <fieldset><legend>Time</legend>${boxes("md-radio", "radios", TIMES)}</fieldset>
  <fieldset><legend>Tools</legend>${boxes("md-checkbox", "checkboxes", TOOLS)}</fieldset>
  <label>Locked gate <md-switch name=switch></md-switch></label>
  <label>Hours <md-slider name=slider max=10 value=0></md-slider></label>
  <md-filled-button>Book</md-filled-button>
</form>`;
document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const data = new FormData(event.target);
  send({
    ...Object.fromEntries(data),
    checkboxes: data.getAll("checkboxes"),
    switch: data.has("switch"),
  });
});

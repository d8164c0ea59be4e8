import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/shoelace.js";
import { EXTRAS, FIRST_EXTRAS, PLOTS, send, SERVICES, TIMES, TOOLS } from "./shared.js";

const tags = (tag, options, more = "") =>
  options.map(({ value, label }) => `<${tag} value=${value} ${more}>${label}</${tag}>`).join("");

document.querySelector("#app").innerHTML = `<form>
  <sl-input name=text label="Full name" required></sl-input>
  <sl-input name=number type=number label=Plants></sl-input>
  <sl-select name=select label=Service placeholder="What we do">${tags("sl-option", SERVICES)}</sl-select>
  <sl-select name=long label=Plot>${tags("sl-option", PLOTS)}</sl-select>
  <sl-select name=multiple label=Extras multiple value=${FIRST_EXTRAS}>${tags("sl-option", EXTRAS)}</sl-select>
  <sl-radio-group name=radios label=Time>${tags("sl-radio", TIMES)}</sl-radio-group>
  <fieldset><legend>Tools</legend>${tags("sl-checkbox", TOOLS, "name=checkboxes")}</fieldset>
  <sl-switch name=switch>Locked gate</sl-switch>
  <p><sl-rating label=Urgency></sl-rating></p>
  <sl-range name=slider label=Hours max=10></sl-range>
  <sl-input name=date type=date label="First visit"></sl-input>
  <sl-button type=submit>Book</sl-button>
</form>`;
document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const data = new FormData(event.target);
  const lists = { multiple: data.getAll("multiple"), checkboxes: data.getAll("checkboxes") };
  send({
    ...Object.fromEntries(data),
    ...lists,
    switch: data.has("switch"),
    rating: document.querySelector("sl-rating").value,
  });
});

import "@angular/compiler";
import { Component, signal } from "@angular/core";
import { FormsModule } from "@angular/forms";
import { MatAutocompleteModule } from "@angular/material/autocomplete";
import { MatCheckboxModule } from "@angular/material/checkbox";
import { provideNativeDateAdapter } from "@angular/material/core";
import { MatDatepickerModule } from "@angular/material/datepicker";
import { MatInputModule } from "@angular/material/input";
import "../node_modules/@angular/material/prebuilt-themes/azure-blue.css";
import { MatRadioModule } from "@angular/material/radio";
import { MatSelectModule } from "@angular/material/select";
import { MatSlideToggleModule } from "@angular/material/slide-toggle";
import { MatSliderModule } from "@angular/material/slider";
import { bootstrapApplication } from "@angular/platform-browser";
import * as shared from "./shared.js";

const alone = (name) => `[(ngModel)]="it.${name}" [ngModelOptions]="{standalone: true}"`;
const each = (list, markup) => `@for (each of ${list}; track each.value) { ${markup} }`;
const options = (list) =>
  each(list, `<mat-option [value]="each.value">{{ each.label }}</mat-option>`);
const field = (label, control) =>
  `<div><mat-form-field><mat-label>${label}</mat-label>${control}</mat-form-field></div>`;
const picker = (name, more) =>
  `<input matInput ${alone(name)} [matDatepicker]="${name}" ${more}><mat-datepicker-toggle matIconSuffix [for]="${name}" /><mat-datepicker #${name} />`;

class Page {
  shared = shared;
  it = { multiple: shared.FIRST_EXTRAS, tools: {} };
  towns = signal([]);
  labelOf = (town) => town?.label ?? "";
  search = async (words) => this.towns.set(await shared.findTowns(words));

  submit() {
    const { it } = this;
    const days = { date: shared.isoDay(it.date), calendar: shared.isoDay(it.calendar) };
    shared.send({
      ...it,
      ...days,
      autocomplete: it.town?.value,
      checkboxes: Object.keys(it.tools).filter((tool) => it.tools[tool]),
    });
  }
}

Component({
  selector: "#app",
  imports: [
    FormsModule,
    MatAutocompleteModule,
    MatCheckboxModule,
    MatDatepickerModule,
    MatInputModule,
    MatRadioModule,
    MatSelectModule,
    MatSlideToggleModule,
    MatSliderModule,
  ],
  template: `<form (ngSubmit)="submit()">
    ${field("Full name", `<input matInput required ${alone("text")}>`)}
    ${field("Plants", `<input matInput type="number" ${alone("number")}>`)}
    ${field("Service", `<mat-select ${alone("select")}>${options("shared.SERVICES")}</mat-select>`)}
    ${field("Plot", `<mat-select ${alone("long")}>${options("shared.PLOTS")}</mat-select>`)}
    ${field("Extras", `<mat-select multiple ${alone("multiple")}>${options("shared.EXTRAS")}</mat-select>`)}
    ${field(
      "Town",
      `<input matInput ${alone("town")} [matAutocomplete]="list" (input)="search($event.target.value)">
      <mat-autocomplete #list [displayWith]="labelOf">${each("towns()", `<mat-option [value]="each">{{ each.label }}</mat-option>`)}</mat-autocomplete>`,
    )}
    <label id="time">Time</label>
    <mat-radio-group aria-labelledby="time" ${alone("radios")}>${each("shared.TIMES", `<mat-radio-button [value]="each.value">{{ each.label }}</mat-radio-button>`)}</mat-radio-group>
    <fieldset><legend>Tools</legend>${each("shared.TOOLS", `<mat-checkbox ${alone("tools[each.value]")}>{{ each.label }}</mat-checkbox>`)}</fieldset>
    <p><mat-slide-toggle ${alone("switch")}>Locked gate</mat-slide-toggle></p>
    <p><label>Hours</label><mat-slider max="10" step="1"><input matSliderThumb ${alone("slider")}></mat-slider></p>
    ${field("First visit", picker("date", ""))}
    ${field("Last visit", picker("calendar", "readonly"))}
    <button>Book</button>
  </form>`,
})(Page);

bootstrapApplication(Page, { providers: [provideNativeDateAdapter()] });

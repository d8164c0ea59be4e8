import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { plainForm } from "./shared.js";

plainForm(`<p><label for=first>First visit</label> <input id=first name=date>
  <p><label for=last>Last visit</label> <input id=last name=calendar>`);
flatpickr("#first", { allowInput: true, altInput: true, altFormat: "d.m.Y" });
flatpickr("#last", { altInput: true });

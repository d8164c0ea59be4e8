import IMask from "imask";
import { plainForm } from "./shared.js";

const form = plainForm("<label>Phone <input type=tel name=mask></label>");
IMask(form.mask, { mask: "(000) 000-0000", lazy: false });

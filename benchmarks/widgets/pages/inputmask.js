import Inputmask from "inputmask";
import { plainForm } from "./shared.js";

const form = plainForm("<label>Phone <input type=tel name=mask></label>");
new Inputmask("(999) 999-9999").mask(form.mask);

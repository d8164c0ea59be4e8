import Quill from "quill";
import "quill/dist/quill.snow.css";
import { plainForm } from "./shared.js";

const form = plainForm("<label>Note</label><div id=note>Old text</div>");
const quill = new Quill("#note", { theme: "snow" });
form.addEventListener("formdata", ({ formData }) => formData.set("editor", quill.getText().trim()));

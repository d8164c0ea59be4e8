import { basicSetup, EditorView } from "codemirror-6";
import { plainForm } from "./shared.js";

const form = plainForm("<label>Note</label><div id=note></div><input type=hidden name=editor>");
const view = new EditorView({
  doc: "Old text",
  extensions: [basicSetup],
  parent: form.querySelector("#note"),
});
form.addEventListener("formdata", ({ formData }) =>
  formData.set("editor", view.state.doc.toString()),
);

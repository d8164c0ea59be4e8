import CodeMirror from "codemirror";
import "codemirror/lib/codemirror.css";
import { plainForm } from "./shared.js";

const form = plainForm(
  "<label for=note>Note</label><textarea id=note name=editor>Old text</textarea>",
);
CodeMirror.fromTextArea(form.editor, { lineNumbers: true }).on("change", (editor) => editor.save());

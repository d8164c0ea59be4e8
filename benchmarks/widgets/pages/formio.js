import "@formio/js/dist/formio.form.min.css";
import { Formio } from "@formio/js";
import { EXTRAS, FIRST_EXTRAS, PLOTS, send, SERVICES, TIMES, TOOLS } from "./shared.js";

const field = (type, key, label, more) => ({ type, key, label, input: true, ...more });
const form = await Formio.createForm(document.querySelector("#app"), {
  components: [
    field("textfield", "text", "Full name", { validate: { required: true } }),
    field("number", "number", "Plants"),
    field("select", "select", "Service", { data: { values: SERVICES } }),
    field("select", "long", "Plot", { data: { values: PLOTS }, limit: 200 }),
    field("select", "multiple", "Extras", {
      data: { values: EXTRAS },
      multiple: true,
      defaultValue: FIRST_EXTRAS,
    }),
    field("select", "autocomplete", "Town", {
      dataSrc: "url",
      data: { url: location.origin + "/towns" },
      searchField: "q",
      valueProperty: "value",
    }),
    field("radio", "radios", "Time", { values: TIMES }),
    field("selectboxes", "checkboxes", "Tools", { values: TOOLS }),
    field("phoneNumber", "mask", "Phone"),
    field("button", "submit", "Book", { action: "submit" }),
  ],
});
form.nosubmit = true;
form.on("submit", ({ data }) =>
  send({ ...data, checkboxes: Object.keys(data.checkboxes).filter((key) => data.checkboxes[key]) }),
);

import TomSelect from "tom-select";
import "tom-select/dist/css/tom-select.css";
import { findTowns, formOfSelects } from "./shared.js";

formOfSelects();
new TomSelect("#select", { controlInput: null });
new TomSelect("#long");
new TomSelect("#multiple", { plugins: ["remove_button"] });
new TomSelect("#autocomplete", {
  labelField: "label",
  searchField: "label",
  load: (words, done) => findTowns(words).then(done),
});

import Choices from "choices.js";
import "choices.js/public/assets/styles/choices.css";
import { findTowns, formOfSelects } from "./shared.js";

formOfSelects();
new Choices("#select", { searchEnabled: false });
new Choices("#long");
new Choices("#multiple", { removeItemButton: true });
const towns = new Choices("#autocomplete", { searchChoices: false });
document
  .querySelector("#autocomplete")
  .addEventListener("search", async ({ detail }) =>
    towns.setChoices(await findTowns(detail.value), "value", "label", true),
  );

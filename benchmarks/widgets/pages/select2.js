import $ from "jquery";
import addSelect2 from "select2";
import "select2/dist/css/select2.css";
import { formOfSelects } from "./shared.js";

addSelect2(window, $);
formOfSelects();
$("#select").select2({ minimumResultsForSearch: Infinity });
$("#long, #multiple").select2();
const processResults = (towns) => ({
  results: towns.map(({ value, label }) => ({ id: value, text: label })),
});
$("#autocomplete").select2({
  minimumInputLength: 2,
  ajax: { url: "/towns", delay: 250, processResults },
});

import { Model } from "survey-core";
import "survey-core/survey-core.fontless.min.css";
import { renderSurvey } from "survey-js-ui";
import { EXTRAS, FIRST_EXTRAS, PLOTS, send, SERVICES, TIMES, TOOLS } from "./shared.js";

const question = (type, name, title, more) => ({ type, name, title, ...more });
const among = (options) => ({
  choices: options.map(({ value, label }) => ({ value, text: label })),
});
const survey = new Model({
  completeText: "Book",
  elements: [
    question("text", "text", "Full name", { isRequired: true }),
    question("text", "number", "Plants", { inputType: "number" }),
    question("dropdown", "select", "Service", { ...among(SERVICES), searchEnabled: false }),
    question("dropdown", "long", "Plot", among(PLOTS)),
    question("tagbox", "multiple", "Extras", { ...among(EXTRAS), defaultValue: FIRST_EXTRAS }),
    question("radiogroup", "radios", "Time", among(TIMES)),
    question("checkbox", "checkboxes", "Tools", among(TOOLS)),
    question("boolean", "switch", "Locked gate"),
    question("rating", "rating", "Urgency"),
    question("text", "date", "First visit", { inputType: "date" }),
    question("text", "mask", "Phone", {
      maskType: "pattern",
      maskSettings: { pattern: "(999) 999-9999", saveMaskedValue: true },
    }),
  ],
});
survey.onComplete.add(() => send(survey.data));
renderSurvey(survey, document.querySelector("#app"));

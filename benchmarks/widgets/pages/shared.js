// What every page asks for, and how it sends the answers. cells.py has the values that are right.

const choices = (pairs) => Object.entries(pairs).map(([value, label]) => ({ value, label }));

export const SERVICES = choices({ prune: "Pruning", repot: "Repotting", plant: "Planting" });
export const PLOTS = Array.from({ length: 200 }, (_, at) => ({
  value: `p${at + 1}`,
  label: `Plot ${at + 1}`,
}));
export const EXTRAS = choices({
  compost: "Compost",
  mulch: "Mulch",
  stakes: "Stakes",
  net: "Netting",
});
export const TIMES = choices({ am: "Morning", pm: "Afternoon" });
export const TOOLS = choices({ spade: "Spade", rake: "Rake", hose: "Hose" });

/** A choice that is made already, and that the agent's input must replace. */
export const FIRST_EXTRAS = ["compost"];

export const findTowns = async (words) =>
  (await fetch("/towns?q=" + encodeURIComponent(words))).json();

export function isoDay(date) {
  if (!date) return "";
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

export async function send(answers) {
  await fetch("/book", { method: "POST", body: JSON.stringify(answers) });
  document.body.insertAdjacentHTML("beforeend", "<p role=status>Thank you, it is booked.");
}

export const optionTags = (options, chosen = []) =>
  options
    .map(
      ({ value, label }) =>
        `<option value=${value} ${chosen.includes(value) ? "selected" : ""}>${label}`,
    )
    .join("");

/** Draws a plain form, and sends what the browser would. */
export function plainForm(fields, lists = ["multiple"]) {
  document.querySelector("#app").innerHTML = `<form>${fields}<p><button>Book</button></form>`;
  const form = document.querySelector("form");
  sendOnSubmit(form, lists);
  return form;
}

export function sendOnSubmit(form, lists) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const data = new FormData(form);
    send({
      ...Object.fromEntries(data),
      ...Object.fromEntries(lists.map((name) => [name, data.getAll(name)])),
    });
  });
}

/** Four plain lists, for a library that draws its own in their place. */
export function formOfSelects() {
  const row = (name, label, options, more = "") =>
    `<div><label for=${name}>${label}</label><br><select id=${name} name=${name} style="width: 20em" ${more}>${options}</select></div>`;
  const blank = "<option value=''>Please choose";
  return plainForm(
    row("select", "Service", blank + optionTags(SERVICES)) +
      row("long", "Plot", blank + optionTags(PLOTS)) +
      row("multiple", "Extras", optionTags(EXTRAS, FIRST_EXTRAS), "multiple") +
      row("autocomplete", "Town", ""),
  );
}

// The site's own script. It knows nothing of agents, and is the same with or without the proxy.

/** Sends a form without leaving the page, and shows the site's answer in it. */
export async function send(form) {
  const status = form.querySelector("[role=status]");
  status.textContent = status.className = "";
  const answer = await fetch(form.action, {
    method: "POST",
    headers: { accept: "application/json" },
    body: new URLSearchParams(new FormData(form)),
  })
    .then((response) => response.json())
    .catch(() => ({ sent: false, message: "The nursery did not answer. Is the demo running?" }));
  status.textContent = answer.message;
  status.className = answer.sent ? "done" : "problem";
  if (answer.sent) for (const field of form.querySelectorAll("[name]")) field.value = "";
  form.ariaBusy = null;
  return answer;
}

// A form is sent once: not by the second half of a double click, nor while it is on its way.
for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.matches("button")) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    form.ariaBusy = "true";
  });
  addEventListener("pageshow", () => (form.ariaBusy = null));
}

document.querySelector("#reserve")?.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target);
});

const [first, second] = document.querySelectorAll("#delivery fieldset");
first?.querySelector(".next").addEventListener("click", () => {
  if (![...first.elements].every((field) => field.reportValidity())) return;
  [first.hidden, second.hidden] = [true, false];
});
second?.querySelector(".back").addEventListener("click", (event) => {
  if (event.detail < 2) [first.hidden, second.hidden] = [false, true];
});

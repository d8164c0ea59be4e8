// The one part of the site that was written for agents: it gives them its own answer.

import { send } from "./site.js";

for (const form of document.querySelectorAll('form[action="/contact"]')) {
  form.addEventListener("submit", (event) => {
    if (!event.agentInvoked) return; // A person gets the ordinary next page.
    event.preventDefault();
    event.respondWith(
      send(form).then((answer) => (answer.sent ? answer : { ...answer, isError: true })),
    );
  });
}

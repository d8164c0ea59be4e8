// The site's own script. It is the same with or without the proxy.

for (const form of document.querySelectorAll('form[action="/contact"]')) {
  form.addEventListener("submit", (event) => {
    if (!event.agentInvoked) return; // A person gets the ordinary next page.
    event.preventDefault();
    event.respondWith(send(form).then(({ answer }) => answer));
  });
}

async function send(form) {
  const response = await fetch(form.action, {
    method: "POST",
    headers: { accept: "application/json" },
    body: new URLSearchParams(new FormData(form)),
  });
  const answer = await response.json();
  form.querySelector("[role=status]").textContent = answer.message;
  return { ok: response.ok, answer };
}

// Submits by script, and knows nothing of agents.
document.querySelector("#reserve")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { ok } = await send(event.target);
  event.target.querySelector("[role=status]").className = ok ? "reserved" : "problem";
  event.target.reset();
});

const list = document.querySelector("#tools");

async function showTools() {
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const tools = await document.modelContext.getTools();
  list.replaceChildren(
    ...tools.flatMap(({ name, description, inputSchema }) => [
      element("dt", `${name}(${Object.keys(inputSchema?.properties ?? {}).join(", ")})`),
      element("dd", description),
    ]),
  );
}

if (list && document.modelContext) {
  document.modelContext.addEventListener("toolchange", showTools);
  showTools();
} else if (list) {
  document.querySelector("#switch-on").hidden = false;
}

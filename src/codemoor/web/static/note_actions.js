// A form's fields hide its properties of the same name, such as `id`.
function showPanel(panel, isOpen) {
  const opener = document.querySelector(`[data-panel="${panel.getAttribute("id")}"]`);
  if (!opener) return;
  panel.classList.toggle("open", isOpen);
  opener.ariaExpanded = isOpen;
  const text = panel.elements.content;
  (isOpen ? text : opener).focus();
  if (isOpen) text.setSelectionRange(text.value.length, text.value.length);
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-panel]");
  if (opener) showPanel(document.getElementById(opener.dataset.panel), true);
  if (target.closest("[data-close]")) showPanel(target.closest(".panel"), false);
});

document.addEventListener("keydown", (event) => {
  const panel = document.querySelector(".panel.open");
  if (!panel || event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") showPanel(panel, false);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) panel.requestSubmit();
  // A stray key must not leave the page, and the text with it.
  const isShortcut = /^\w$/.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (isShortcut && !event.target.matches("input, textarea")) event.preventDefault();
}, { capture: true });

// A form with typed text is sent from here, so that the text stays whatever goes wrong.
async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(`${form.getAttribute("action")}?fragment=1`, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") return location.assign(body.get("back"));
  const answer = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  for (const name of ["version", "code"]) {
    const fresh = answer.querySelector(`input[name="${name}"]`);
    if (fresh) form.elements[name].value = fresh.value;
  }
  form.querySelector(".refusal")?.remove();
  form.prepend(answer.querySelector(".refusal") ?? failure(response));
  delete form.dataset.sending;
}

function failure(response) {
  const cause = response ? `Codemoor answered with error ${response.status}` : "Codemoor does not answer";
  const textContent = `${cause}. Your text is still here: copy it, then look at the terminal that runs codemoor ui.`;
  return Object.assign(document.createElement("p"), { className: "refusal banner", role: "alert", textContent });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("keeps" in form.dataset)) return;
  event.preventDefault();
  if (form.dataset.sending) return;
  form.dataset.sending = "yes";
  send(form);
});

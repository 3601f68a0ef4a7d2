// A form's fields hide its properties of the same name, such as `id`.
const openerOf = (panel) => document.querySelector(`[data-panel="${panel.getAttribute("id")}"]`);

function showPanel(panel, isOpen) {
  const opener = openerOf(panel);
  if (!opener) return;
  panel.classList.toggle("open", isOpen);
  opener.ariaExpanded = isOpen;
  const text = panel.elements.content;
  (isOpen ? text : opener).focus();
  if (isOpen) text.setSelectionRange(text.value.length, text.value.length);
}

// A draft outlasts Escape, a reload and a visit to another page. It keeps the version that it was written on.
const DRAFT_FIELDS = ["title", "content", "shown_title", "shown_content", "version"];
const draftKey = (panel) => `draft ${panel.getAttribute("action")} ${panel.elements.id.value}`;
const hasDraft = (panel) => ["title", "content"].some((name) => panel.elements[name]?.value !== panel.elements[name]?.defaultValue);

function keepDraft(panel) {
  const isDrafted = hasDraft(panel);
  for (const one of [panel, openerOf(panel)]) one?.classList.toggle("drafted", isDrafted);
  if (!isDrafted) return sessionStorage.removeItem(draftKey(panel));
  sessionStorage[draftKey(panel)] = JSON.stringify(DRAFT_FIELDS.map((name) => panel.elements[name]?.value));
}

function dropDraft(panel) {
  sessionStorage.removeItem(draftKey(panel));
  panel.classList.remove("drafted");
}

for (const panel of document.querySelectorAll(".panel:not(.open)")) {
  const draft = JSON.parse(sessionStorage[draftKey(panel)] ?? "[]");
  for (const [at, value] of draft.entries()) if (value !== null) panel.elements[DRAFT_FIELDS[at]].value = value;
  keepDraft(panel);
}

document.addEventListener("input", ({ target }) => target.form?.matches(".panel") && keepDraft(target.form));

// Closing the tab would take the draft along.
addEventListener("beforeunload", (event) => document.querySelector(".panel.open.drafted") && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-panel]");
  if (opener) showPanel(document.getElementById(opener.dataset.panel), true);
  if (target.closest("[data-close]")) showPanel(target.closest(".panel"), false);
  if (!target.closest("[data-discard]")) return;
  dropDraft(target.closest(".panel"));
  location.reload();
});

document.addEventListener("keydown", (event) => {
  const panel = document.querySelector(".panel.open");
  if (!panel || event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") showPanel(panel, false);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!event.repeat) panel.requestSubmit();
  }
  // A stray key must not leave the page, and the text with it.
  const isShortcut = /^\S$/.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (isShortcut && !event.target.matches("input, textarea")) event.preventDefault();
}, { capture: true });

// A second tap of the key or the button is no decision to overwrite what the first one was refused for.
const READING_MILLISECONDS = 500;
let refusedAt = -Infinity;

// A form with typed text is sent from here, so that the text stays whatever goes wrong.
async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(`${form.getAttribute("action")}?fragment=1`, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") {
    dropDraft(form);
    return location.assign(body.get("back"));
  }
  const answer = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  for (const name of ["version", "code"]) {
    const fresh = answer.querySelector(`input[name="${name}"]`);
    if (fresh) form.elements[name].value = fresh.value;
  }
  form.querySelector(".refusal")?.remove();
  form.prepend(answer.querySelector(".refusal") ?? failure(response));
  if (response?.status === 409) refusedAt = performance.now();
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
  if (performance.now() - refusedAt < READING_MILLISECONDS) {
    refusedAt = performance.now();
    return;
  }
  form.dataset.sending = "yes";
  send(form);
});

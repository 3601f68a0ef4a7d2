const finder = document.getElementById("finder");
const results = document.getElementById("results");
const PAUSE_MILLISECONDS = 120;
let timer, pending;

function wanted() {
  const query = new URLSearchParams([...new FormData(finder)].filter(([, value]) => value));
  return new URL(`/memories${query.size ? "?" : ""}${query}`, location);
}

async function search() {
  const address = wanted();
  const { signal } = (pending = new AbortController());
  history.replaceState(null, "", address);
  address.searchParams.set("fragment", "1");
  try {
    const reply = await fetch(address, { signal });
    // The whole page says what is wrong.
    if (!reply.ok) return location.reload();
    results.innerHTML = await reply.text();
  } catch {
    if (signal.aborted) return;
    results.textContent = "Codemoor does not answer. Start `codemoor ui` again, and open the address that it prints.";
  }
  results.ariaBusy = null;
  document.getElementById("announcement").textContent = results.querySelector("[data-summary]")?.textContent ?? "";
}

function cancel() {
  clearTimeout(timer);
  pending?.abort();
  results.ariaBusy = "true";
}

function move(step) {
  const rows = [...results.querySelectorAll(".memory")];
  const row = rows[Math.max(rows.indexOf(document.activeElement) + step, 0)];
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

finder?.addEventListener("input", ({ target }) => {
  cancel();
  // Another workspace has other tags and authors to choose from.
  if (target.name === "workspace") location.assign(wanted());
  else timer = setTimeout(search, target.name === "q" ? PAUSE_MILLISECONDS : 0);
});

finder?.addEventListener("submit", async (event) => {
  event.preventDefault();
  cancel();
  await search();
  if (!results.ariaBusy) move(1);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const steps = event.target.matches("input") ? { ArrowDown: 1 }
    : event.target.matches("select") ? {}
    : event.target.matches(".memory") ? { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 }
    : { j: 1, k: -1 };
  if (!steps[event.key]) return;
  event.preventDefault();
  move(steps[event.key]);
});

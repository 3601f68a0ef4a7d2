// Loaded before the body, so that a chosen theme shows without a flash.
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

const here = new URL(location);
if (here.searchParams.has("token")) {
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("#theme")) {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  }
  const opener = target.closest("[data-dialog]");
  if (!opener) return;
  // A browser that knows the button's `command` would open the dialog a second time.
  event.preventDefault();
  document.getElementById(opener.dataset.dialog).showModal();
});

// A key presses, or focuses, the visible element whose data-key it is. After g, it is data-go.
let isGoing = false;
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const scope = document.querySelector("dialog[open]") ?? document;
  const matches = scope.querySelectorAll(`[data-${isGoing ? "go" : "key"}="${CSS.escape(event.key)}"]`);
  const element = [...matches].find((one) => one.checkVisibility());
  isGoing = event.key === "g";
  // A key that is held down must not decide one note after another.
  if (!element || (event.repeat && !element.matches("a"))) return;
  event.preventDefault();
  if (element.matches("input, textarea, select")) element.focus();
  else element.click();
});

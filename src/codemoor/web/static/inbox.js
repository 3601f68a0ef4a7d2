// Not scrollIntoView, which would move the page too.
const queue = document.querySelector(".queue");
const chosen = queue?.querySelector("[aria-current]");
if (chosen) queue.scrollTop = chosen.offsetTop - queue.clientHeight / 2;

// Among several notes, one button makes a choice for each that has none yet.
const several = document.querySelector(".several");
several?.querySelector("[data-choose]").addEventListener("click", ({ target }) => {
  for (const choice of several.querySelectorAll(`.decisions:not(:has(:checked:not([value=""]))) [value="${target.dataset.choose}"]`)) {
    choice.checked = true;
  }
});

// Leaving the page would take the typed texts along.
const warnOfTexts = (event) => [...several.querySelectorAll("textarea")].some((one) => one.value) && event.preventDefault();
if (several) addEventListener("beforeunload", warnOfTexts);
several?.addEventListener("submit", () => removeEventListener("beforeunload", warnOfTexts));

// Keeps slips of the keyboard from deciding anything. It sees each key before base.js, on every page.
{
  const WORD_GAP_MILLISECONDS = 1200;
  const WAIT_MILLISECONDS = 350;
  const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"];
  let waiting, hint;

  // What is being typed outside any field. A word may outlast the page, since some of its letters are links.
  const word = () => (Date.now() < sessionStorage.wordEnds ? sessionStorage.word : "");
  function setWord(text) {
    Object.assign(sessionStorage, { word: text, wordEnds: Date.now() + WORD_GAP_MILLISECONDS });
  }

  function explain() {
    const textContent = "That looked like typing, so nothing was done. Press a key on its own.";
    hint?.remove();
    hint = Object.assign(document.createElement("p"), { className: "toast", textContent });
    document.querySelector(".toasts")?.append(hint);
  }

  function stopWaiting() {
    if (waiting) explain();
    clearTimeout(waiting);
    waiting = null;
  }

  function elementOf(key) {
    const scope = document.querySelector("dialog[open]") ?? document;
    return [...scope.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)].find((one) => one.checkVisibility());
  }

  // A key that sends a form waits a moment, since it may be the first letter of a word.
  function decideSoon(button) {
    button.classList.add("pressed");
    setTimeout(() => button.classList.remove("pressed"), WAIT_MILLISECONDS);
    waiting = setTimeout(() => {
      waiting = null;
      setWord("");
      button.click();
    }, WAIT_MILLISECONDS);
  }

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (event.repeat && key === "Enter" && (hasModifier || !target.matches("textarea"))) event.preventDefault();
    if (event.repeat || MODIFIERS.includes(key)) return;
    stopWaiting();
    if (key === "Escape" || target.matches("input, textarea, select")) return setWord("");
    const before = word();
    // The space or Enter after a word must not press the button that has the focus.
    if (before && [" ", "Enter"].includes(key) && target.matches("button")) event.preventDefault();
    if (hasModifier || key.length > 1) return;

    const element = elementOf(key);
    const isGoing = before === "g" && document.querySelector(`[data-go="${CSS.escape(key)}"]`);
    const decides = element?.matches("form[method=post] button");
    const isShortcut = element ? !decides : "jk ".includes(key);
    setWord(isGoing || (!before && isShortcut) ? "" : before + key);
    if (before && element?.matches("main :is(form[method=post] *, .note-actions *)")) {
      event.preventDefault();
      explain();
    } else if (decides && !document.querySelector(".panel.open")) {
      event.preventDefault();
      decideSoon(element);
    }
  }, { capture: true });

  addEventListener("pointerdown", () => {
    stopWaiting();
    setWord("");
  });
}

// The module under the pointer, or else the one with the focus, shows all its dependencies.
function light(element) {
  const id = (element?.closest("[data-module]") ?? element?.closest("li")?.querySelector("[data-module]"))?.dataset.module;
  for (const picture of document.querySelectorAll(".picture svg")) {
    const modules = [...picture.querySelectorAll(".module")];
    const near = new Set([id]);
    for (const arrow of picture.querySelectorAll(".arrow")) {
      const { source, target } = arrow.dataset;
      if (arrow.classList.toggle("out", source === id)) near.add(target);
      if (arrow.classList.toggle("in", target === id)) near.add(source);
    }
    for (const module of modules) module.classList.toggle("near", near.has(module.dataset.module));
    picture.classList.toggle("lit", modules.some((module) => module.dataset.module === id));
  }
  return id !== undefined;
}

document.addEventListener("pointerover", ({ target }) => light(target) || light(document.activeElement));
document.addEventListener("focusin", ({ target }) => light(target));
document.addEventListener("focusout", () => light(null));

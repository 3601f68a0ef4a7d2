// No page is stored, so Back loads a list anew. It is put back at the link by which it was left.
const linksTo = (href) => [...document.querySelectorAll("main a")].filter((link) => link.getAttribute("href") === href);
const placeKey = () => `place ${location.pathname}${location.search}`;

document.addEventListener("click", ({ target }) => {
  const link = target.closest("main a");
  const href = link?.getAttribute("href");
  sessionStorage.setItem(placeKey(), JSON.stringify(link && { href, position: linksTo(href).indexOf(link), scrollY }));
});

const placeLeft = JSON.parse(sessionStorage.getItem(placeKey()));
if (placeLeft && performance.getEntriesByType("navigation")[0].type === "back_forward") {
  scrollTo(0, placeLeft.scrollY);
  linksTo(placeLeft.href)[placeLeft.position]?.focus();
}

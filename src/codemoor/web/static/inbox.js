// Not scrollIntoView, which would move the page too.
const queue = document.querySelector(".queue");
const chosen = queue?.querySelector("[aria-current]");
if (chosen) queue.scrollTop = chosen.offsetTop - queue.clientHeight / 2;

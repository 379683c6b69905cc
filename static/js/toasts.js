// A toast leaves by itself unless it tells of an error, or the pointer or the focus is on it.

const toasts = document.getElementById("toasts");
let timer;

function leaveLater() {
  clearTimeout(timer);
  if (!toasts.querySelector('[data-toast="plain"]')) return;
  timer = setTimeout(() => (toasts.matches(":hover, :focus-within") ? leaveLater() : toasts.replaceChildren()), 6000);
}

new MutationObserver(leaveLater).observe(toasts, { childList: true });
toasts.addEventListener("click", ({ target }) => target.closest("[data-dismiss]") && toasts.replaceChildren());
leaveLater();

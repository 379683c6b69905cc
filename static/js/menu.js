// The one menu dialog opens when htmx fills it, and closes when something in it has been chosen.

const menu = document.getElementById("menu");

menu.addEventListener("htmx:after:settle", ({ target }) => {
  if (target === menu && menu.firstElementChild && !menu.open) menu.showModal();
});
menu.addEventListener("htmx:after:request", ({ detail }) => detail.ctx.request.method === "GET" || menu.close());
menu.addEventListener("click", ({ target }) => {
  if (target === menu || target.closest("[data-dismiss]")) menu.close();
});

// data-copy="ID": the button copies what that box holds.

document.addEventListener("click", ({ target }) => {
  const box = document.getElementById(target.closest("[data-copy]")?.dataset.copy);
  if (!box) return;
  box.select();
  document.execCommand("copy"); // navigator.clipboard needs HTTPS.
});

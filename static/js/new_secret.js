// data-new-secret="ID": the button fills that box with a random secret, and shows it. No reply ever has to carry one.

document.addEventListener("click", ({ target }) => {
  const box = document.getElementById(target.closest("[data-new-secret]")?.dataset.newSecret);
  if (!box) return;
  box.value = Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  box.type = "text";
  box.select();
});

// data-enter-submits: Enter sends a text box and Shift+Enter breaks the line. Touch keyboards keep their Enter.
// data-reset: what was sent is cleared once the server has accepted it, and anything typed since then stays.
// A password box is emptied once its form has been accepted.

const BOX = "textarea, input[list]";

document.addEventListener("keydown", (event) => {
  const plainEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (plainEnter && event.target.matches("[data-enter-submits]") && !matchMedia("(pointer: coarse)").matches) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

document.addEventListener("htmx:before:request", ({ target, detail: { ctx } }) => {
  ctx.sentText = target.matches?.("[data-reset]") ? target.querySelector(BOX).value : undefined;
});

// If a live update has taken the form meanwhile, the event comes to the document.
document.addEventListener("htmx:after:request", ({ target, detail: { ctx } }) => {
  if (ctx.response.status >= 400 || !target.matches?.("form")) return;
  for (const secret of target.querySelectorAll("[type=password]")) secret.value = "";
  if (ctx.sentText === undefined) return;
  const box = target.querySelector(BOX);
  const since = box.value.startsWith(ctx.sentText) ? box.value.slice(ctx.sentText.length) : box.value;
  target.reset();
  box.value = since;
  target.dispatchEvent(new Event("cleared", { bubbles: true }));
});

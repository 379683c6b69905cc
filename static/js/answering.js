// data-saves: a form is sent by its data-save button when typing pauses, so that closing the tab loses nothing.
// data-other: writing an answer with no option chosen chooses this one.

let pending;

function save() {
  const form = pending?.form;
  forget();
  if (form?.isConnected && form.matches(":valid")) form.requestSubmit(form.querySelector("[data-save]"));
}

function forget() {
  clearTimeout(pending?.timer);
  pending = undefined;
}

document.addEventListener("input", ({ target: { form, type } }) => {
  const other = form?.querySelector("[data-other]");
  if (other && type === "textarea" && !form.querySelector(":checked")) other.checked = true;
  if (!form?.matches("[data-saves]")) return;
  forget();
  pending = { form, timer: setTimeout(save, type === "checkbox" ? 0 : 500) };
});

document.addEventListener("submit", ({ target }) => target === pending?.form && forget(), true);
document.addEventListener("visibilitychange", save);

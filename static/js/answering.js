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

document.addEventListener("input", ({ target, target: { form, type } }) => {
  const other = form?.querySelector("[data-other]");
  if (other && type === "textarea" && !form.querySelector(":checked")) other.checked = true;
  if (!form?.matches("[data-saves]")) return;
  target.setAttribute("hx-morph-skip", ""); // Or the echo of an earlier save could undo this typing.
  forget();
  pending = { form, timer: setTimeout(save, type === "checkbox" ? 0 : 500) };
});

document.addEventListener("htmx:after:request", ({ target }) => {
  if (pending || !target.matches?.("[data-saves]")) return;
  for (const box of target.querySelectorAll("[hx-morph-skip]")) box.removeAttribute("hx-morph-skip");
});

document.addEventListener("submit", ({ target }) => target === pending?.form && forget(), true);
document.addEventListener("visibilitychange", save);

// A box that has been clicked no longer follows its attribute, which is all that a morph sets.
document.addEventListener("htmx:after:settle", ({ target }) => {
  for (const box of target.querySelectorAll("[data-saves] [type=checkbox]:not([hx-morph-skip])")) {
    box.checked = box.defaultChecked;
  }
});

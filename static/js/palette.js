// data-opens: shows the dialog with that id. In the palette, arrows choose among the results and Enter takes one.

const palette = document.getElementById("palette");
const field = palette.querySelector("input");
const options = () => [...palette.querySelectorAll("[role=option]")];
const chosen = () => palette.querySelector("[aria-selected=true]");
let answered = ""; // The text that the results on show are for.
let takeWhenAnswered = false;

function open(dialog) {
  for (const each of document.querySelectorAll(":popover-open")) each.hidePopover();
  dialog.showModal();
  if (dialog !== palette) return;
  field.value = "";
  answered = undefined;
  field.dispatchEvent(new Event("opened"));
}

function choose(option) {
  chosen()?.removeAttribute("aria-selected");
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
  field.setAttribute("aria-activedescendant", option?.id ?? "");
}

document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]");
  if (opener) {
    event.preventDefault();
    open(document.getElementById(opener.dataset.opens));
  } else if (event.target.closest(".palette :is([data-dismiss], [role=option])") || event.target.matches(".palette")) {
    event.target.closest("dialog").close();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
  event.preventDefault();
  if (palette.open) palette.close();
  else open(palette);
});

field.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by) choose(options().at((options().indexOf(chosen()) + by) % options().length));
  else if (event.key !== "Enter" || event.isComposing) return;
  else if (answered === field.value) chosen()?.click();
  else takeWhenAnswered = true; // Quick fingers must not take a result of the text before.
  event.preventDefault();
});

palette.querySelector("[role=listbox]").addEventListener("htmx:after:settle", () => {
  answered = palette.querySelector("[data-typed]")?.dataset.typed; // A later request may have begun already.
  choose(options()[0]);
  if (answered !== field.value) return;
  if (takeWhenAnswered) chosen()?.click();
  takeWhenAnswered = false;
});

if (/Mac|iPhone|iPad/.test(navigator.platform)) {
  for (const key of document.querySelectorAll("[data-command-key]")) key.textContent = "⌘K";
}

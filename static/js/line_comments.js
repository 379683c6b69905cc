// A line's number opens an editor under it, as does a tap anywhere on the line. Ctrl+Enter saves it.
// data-version: a file's loaded lines are fetched again when this changes, but not under an open editor.

const touch = matchMedia("(pointer: coarse)");
const editors = new Map(); // Each open editor, and the id of its file.
const asked = new WeakMap();

const isUnsaved = (box) => box.value.trim() !== box.defaultValue.trim();
const unsaved = () => [...document.querySelectorAll("[data-editor] textarea")].find(isUnsaved);

document.addEventListener("click", ({ target }) => {
  const tapped = touch.matches && getSelection().isCollapsed && target.closest(".run > * > code");
  const number = tapped ? [...tapped.parentNode.querySelectorAll(":scope > button")].at(-1) : target.closest(".run > * > button");
  if (number) open(number);
  if (target.matches(".line-comment summary")) setTimeout(() => target.parentNode.querySelector("textarea").focus());
});

function open(number) {
  const lines = number.closest("[data-drawn]");
  const side = number.className;
  const there = number.parentNode.querySelector(`[data-side="${side}"] > [data-editor]`);
  for (const editor of editors.keys()) if (!isUnsaved(editor.elements.text)) close(editor);
  if (there) return there.elements.text.focus();

  const editor = lines.querySelector("template").content.firstElementChild.cloneNode(true);
  const fields = editor.elements;
  [fields.side.value, fields.line.value, fields.blob.value] = [side, number.textContent, lines.dataset[side]];
  editor.querySelector("header").textContent = `${fields.path.value}:${number.textContent}${side === "old" ? " (old)" : ""}`;
  show(editor, threadUnder(number), lines.closest(".file").id);
  fields.text.focus();
  editor.scrollIntoView({ block: "nearest" });
}

function threadUnder(number) {
  const thread = number.parentNode.querySelector(`[data-side="${number.className}"]`) ?? document.createElement("div");
  thread.className = "line-thread";
  thread.dataset.side = number.className;
  if (!thread.isConnected) number.parentNode.append(thread);
  return thread;
}

function show(editor, thread, fileId) {
  editor.id ||= `editor-${performance.now()}`; // With an id, a morph cannot turn it into something else.
  thread.append(editor);
  editors.set(editor, fileId);
  htmx.process(editor);
}

function close(editor) {
  if (editors.delete(editor)) editor.remove();
  else editor.closest("details")?.removeAttribute("open");
}

document.addEventListener("reset", ({ target }) => {
  if (!target.matches("[data-editor]")) return;
  const back = target.closest("details:not(.file)")?.querySelector("summary") ?? target.closest(".run > *")?.querySelector("button");
  close(target);
  back?.focus({ preventScroll: true });
  setTimeout(refresh);
});

document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (!target.matches("[data-editor] textarea")) return;
  if (key === "Enter" && (ctrlKey || metaKey)) target.form.requestSubmit();
  if (key === "Escape" && !isUnsaved(target)) target.form.reset();
});

document.addEventListener("htmx:after:request", ({ target, detail: { ctx } }) => {
  if (ctx.response.status >= 400) return;
  editors.delete(target);
  if (!target.matches?.('[action$="/drop"]')) return;
  target.closest(".line-comment").hidden = true;
  target.closest("[data-drawn]")?.setAttribute("data-drawn", "");
});

// What is typed but not yet a draft is neither left out of a review nor lost with the page.
document.addEventListener("htmx:before:request", (event) => {
  const box = event.target.closest?.(".review-bar") && unsaved();
  if (!box) return;
  event.preventDefault();
  box.closest("details.file")?.setAttribute("open", "");
  box.setCustomValidity("Save this comment or cancel it first.");
  box.reportValidity();
  box.form.addEventListener("focusout", () => box.setCustomValidity(""), { once: true });
  box.addEventListener("input", () => box.setCustomValidity(""), { once: true });
});
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());

document.addEventListener("htmx:after:settle", () => {
  for (const [editor, fileId] of editors) if (!editor.isConnected) rescue(editor, fileId);
  document.querySelector("#stray-editors > article")?.remove(); // Once saved, it is drawn where it belongs.
  refresh();
});

// Its lines were drawn again, or its file has left the diff. It still names the version that it is about.
function rescue(lost, fileId) {
  editors.delete(lost);
  const editor = lost.cloneNode(true);
  const { side, line, blob, text } = editor.elements;
  const lines = (document.getElementById(fileId) ?? document).querySelector(`[data-${side.value}="${blob.value}"]`);
  const number = [...(lines?.querySelectorAll(`button.${side.value}`) ?? [])].find((each) => each.textContent === line.value);
  text.value = lost.elements.text.value;
  show(editor, number ? threadUnder(number) : (document.getElementById("stray-editors") ?? document.querySelector("main")), fileId);
  if (document.activeElement === document.body) text.focus();
}

function refresh() {
  for (const file of document.querySelectorAll("[data-version]")) {
    const lines = file.querySelector("[data-drawn]");
    const { version } = file.dataset;
    if (!lines || lines.dataset.drawn === version) asked.delete(file);
    else if (asked.get(file) !== version && !lines.querySelector(".line-thread > [data-editor], .line-comment details[open]")) {
      asked.set(file, version);
      htmx.ajax("GET", lines.dataset.source, { source: lines, target: lines, swap: "outerMorph" });
    }
  }
}

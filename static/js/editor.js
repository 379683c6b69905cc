// data-editor: a text box for code. Ctrl-S saves, Tab indents, Enter keeps the indentation, and leaving warns.

const box = document.querySelector("[data-editor]");
const mark = document.querySelector("[data-unsaved]");
const unit = /^\t/m.test(box.value) ? "\t" : /^ {2}\S/m.test(box.value) ? "  " : "    ";
let saved = document.querySelector("[data-refused]") ? null : box.defaultValue;
let escaped = false;

const showState = () => (mark.hidden = box.value === saved);
const lineStart = () => box.value.slice(0, box.selectionStart).lastIndexOf("\n") + 1;
// Nothing else keeps the browser's undo history.
const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

function indent(outwards) {
  const { selectionStart: start, selectionEnd: end, value } = box;
  if (start === end && !outwards) return type(unit);
  const from = lineStart();
  const lineEnd = value.indexOf("\n", Math.max(start, end - 1));
  const lines = value.slice(from, lineEnd < 0 ? value.length : lineEnd);
  const moved = outwards ? lines.replace(new RegExp(`^(\t| {1,${unit.length}})`, "gm"), "") : lines.replace(/^(?=.)/gm, unit);
  if (moved === lines) return;
  box.setSelectionRange(from, from + lines.length);
  type(moved);
  const caret = Math.max(from, start + moved.length - lines.length);
  box.setSelectionRange(...(start === end ? [caret, caret] : [from, from + moved.length]));
}

box.addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
  if (plain && event.key === "Tab" && !escaped) {
    event.preventDefault();
    indent(event.shiftKey);
  } else if (plain && event.key === "Enter") {
    event.preventDefault();
    type(`\n${box.value.slice(lineStart(), box.selectionStart).match(/^[ \t]*/)[0]}`);
  }
  if (event.key !== "Shift") escaped = event.key === "Escape";
});

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  event.preventDefault();
  box.form.requestSubmit();
});

box.form.addEventListener("htmx:before:request", ({ detail: { ctx } }) => (ctx.editorText = box.value));
box.form.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.status === 200) saved = ctx.editorText;
  showState();
});
box.addEventListener("input", showState);
addEventListener("beforeunload", (event) => box.value !== saved && event.preventDefault());
showState();

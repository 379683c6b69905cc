// j and k go to the next and the previous file of a diff. Enter then folds it.

const STEPS = { j: 1, k: -1 };

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = STEPS[event.key];
  if (!step || localStorage.singleKeys === "off") return;
  const files = [...document.querySelectorAll("details.file")];
  const file = files[current(files) + step];
  file?.scrollIntoView();
  file?.querySelector("summary").focus({ preventScroll: true });
});

// The file with the focus while it is in sight, since the last few cannot reach the top. Otherwise the one at the top.
function current(files) {
  const boxes = files.map((file) => file.getBoundingClientRect());
  const focused = files.findIndex((file) => file.contains(document.activeElement));
  if (boxes[focused]?.bottom > 0 && boxes[focused].top < innerHeight) return focused;
  return boxes.findLastIndex(({ top }) => top <= 1);
}

// Ticking rows for a bulk action: data-tick-all ticks the page, Shift ticks a range, and data-ticked counts.

const boxes = () => [...document.querySelectorAll("input[name=ids][type=checkbox]")];
let last;

function count() {
  const ticked = boxes().filter((box) => box.checked).length;
  document.querySelector("[data-ticked]").textContent = `${ticked} ticked`;
  const all = document.querySelector("[data-tick-all]");
  if (all) Object.assign(all, { checked: ticked > 0, indeterminate: ticked > 0 && ticked < boxes().length });
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const all = boxes();
  const ends = [all.indexOf(last), all.indexOf(target)].sort((a, b) => a - b);
  const range = shiftKey && ends[0] >= 0 ? all.slice(ends[0], ends[1] + 1) : [];
  for (const box of target.matches("[data-tick-all]") ? all : range) box.checked = target.checked;
  if (all.includes(target)) last = target;
  count();
});

document.addEventListener("htmx:after:request", ({ target }) => {
  if (target.id !== "bulk") return;
  target.querySelector(":popover-open")?.hidePopover();
  for (const box of boxes()) box.checked = false;
  count();
});
document.addEventListener("htmx:after:settle", count);

// data-key: pressing that key, or those two in a row, puts the cursor in a field and clicks anything else.
// One inside a data-item answers only while the focus is in that item. j and k go from item to item.

const ITEMS = "[data-item], [data-task]";
const toggle = document.querySelector("[data-single-keys]");
let before = "";

function isShortcut({ target, ctrlKey, metaKey, altKey }) {
  const typing = target.closest("input:not([type=checkbox]), textarea, select, [contenteditable], dialog");
  return !typing && !ctrlKey && !metaKey && !altKey && toggle.checked;
}

function bound(keys, item) {
  const all = [...document.querySelectorAll(`[data-key="${CSS.escape(keys)}"]`)].reverse(); // The page's own come first.
  return all.find((each) => item?.contains(each)) ?? all.find((each) => !each.closest(ITEMS));
}

function step(item, by) {
  const items = [...document.querySelectorAll(ITEMS)].filter((each) => each.checkVisibility());
  items[item ? items.indexOf(item) + by : 0]?.querySelector("a").focus();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.target.closest("dialog, .xterm")) event.target.closest("textarea, input")?.blur();
  if (event.defaultPrevented || !isShortcut(event)) return;
  const item = event.target.closest(ITEMS);
  const target = bound(`${before} ${event.key}`, item) ?? bound(event.key, item);
  before = target ? "" : event.key;
  if (target) {
    event.preventDefault();
    if (target.matches("textarea, input:not([type=checkbox])")) target.focus();
    else target.click();
  } else if (event.key === "j" || event.key === "k") {
    step(item, event.key === "j" ? 1 : -1);
  }
});

toggle.checked = localStorage.singleKeys !== "off";
toggle.addEventListener("change", () => (localStorage.singleKeys = toggle.checked ? "on" : "off"));

// An address that ends in #new leads to the box for a new task.
function toNewTask() {
  const box = location.hash === "#new" && bound("n");
  if (box?.matches?.("textarea")) {
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  }
}
addEventListener("hashchange", toNewTask);
toNewTask();

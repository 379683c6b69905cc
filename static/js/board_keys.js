// The board from the keyboard. Arrows go from card to card, and Shift with left or right moves a card.

import { move, takes } from "./move.js";

const STEPS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const cardsIn = (parent) => [...parent.querySelectorAll("[data-task]")];

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!STEPS[event.key]) return;
  event.preventDefault();
  arrow(event.target.closest("[data-task]"), ...STEPS[event.key], event.shiftKey);
});

function arrow(card, across, down, moving) {
  if (!card) return focus(cardsIn(document)[0]);
  const columns = [...document.querySelectorAll("[data-column]")];
  const column = card.closest("[data-column]");
  const open = columns.filter((each) => each === column || takes(each, card));
  if (moving) return across && move(card, open[open.indexOf(column) + across]);
  const row = cardsIn(column).indexOf(card);
  if (down) return focus(cardsIn(column)[row + down]);
  const filled = columns.filter((each) => cardsIn(each).length);
  const next = filled[filled.indexOf(column) + across];
  if (next) focus(cardsIn(next)[row] ?? cardsIn(next).at(-1));
}

function focus(card) {
  card?.querySelector("a").focus();
}

// A card that changes column is a new element. The focus goes with it.
let focusedId;
document.addEventListener("htmx:ws:before:message:incoming", () => (focusedId = document.activeElement.id));
document.addEventListener("htmx:ws:after:message:incoming", () => {
  if (focusedId && document.activeElement === document.body) document.getElementById(focusedId)?.focus({ preventScroll: true });
});

// Dragging a [data-task] onto a [data-column].

import { move, takes } from "./move.js";

let dragged;

function highlight(column) {
  for (const each of document.querySelectorAll("[data-column]")) each.classList.toggle("over", each === column);
}

document.addEventListener("dragstart", (event) => {
  dragged = event.target.closest?.("[data-task]");
  if (!dragged) return;
  event.dataTransfer.effectAllowed = "move";
  event.dataTransfer.setData("text/plain", dragged.dataset.task);
  dragged.classList.add("dragging");
  for (const each of document.querySelectorAll("[data-column]")) each.classList.toggle("barred", !takes(each, dragged));
});

document.addEventListener("dragover", (event) => {
  const column = dragged && event.target.closest("[data-column]");
  highlight(column);
  if (column) event.preventDefault();
});

document.addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  // A live update may have redrawn the card in mid-drag.
  const card = document.getElementById(dragged.id);
  if (card) move(card, event.target.closest("[data-column]"));
  finish();
});

document.addEventListener("dragend", finish);

function finish() {
  dragged?.classList.remove("dragging");
  dragged = undefined;
  highlight();
  for (const each of document.querySelectorAll(".barred")) each.classList.remove("barred");
}

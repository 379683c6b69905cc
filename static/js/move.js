// Asks the server to move a card. The card itself moves when the live update arrives.

export function move(card, column) {
  if (!column || column.contains(card)) return;
  const board = card.closest("[data-board]");
  htmx.ajax("POST", `/tasks/${card.dataset.task}/move`, {
    source: board,
    swap: "none",
    values: { column: column.dataset.column, csrf: board.dataset.csrf },
  });
}

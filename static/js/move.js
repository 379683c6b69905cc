// Asks the server to move a card. The card itself moves when the live update arrives.

/** A card of another workflow may have no column of that role. */
export const takes = (column, card) => card.dataset.roles.split(" ").includes(column.dataset.role);

export function move(card, column) {
  if (!column || column.contains(card)) return;
  const board = card.closest("[data-board]");
  htmx.ajax("POST", `/tasks/${card.dataset.task}/move`, {
    source: board,
    swap: "none",
    values: { column: column.dataset.column, role: column.dataset.role, csrf: board.dataset.csrf },
  });
}

// The board's columns are its frame, which live updates leave alone. When they are others, the view is loaded again.

document.addEventListener("htmx:ws:after:message:incoming", () => {
  const wanted = document.querySelector("[data-columns]")?.dataset.columns;
  const drawn = [...document.querySelectorAll("[data-column]")].map(({ dataset }) => `${dataset.column} ${dataset.role} ${dataset.name}`);
  if (wanted && wanted !== drawn.join()) document.querySelector("[role=search]").requestSubmit();
});

// A row of tabs that is wider than the screen starts at the current one, and fades at the side where there are more.

const ROWS = ".tabs, .segments";
const placed = new WeakSet();

function fade(row) {
  row.classList.toggle("more-before", row.scrollLeft > 1);
  row.classList.toggle("more-after", row.scrollLeft + row.clientWidth < row.scrollWidth - 1);
}

function arrange() {
  for (const row of document.querySelectorAll(ROWS)) {
    const current = !placed.has(row) && row.querySelector("[aria-current]")?.getBoundingClientRect();
    placed.add(row);
    if (current) row.scrollLeft += current.x + current.width / 2 - (row.getBoundingClientRect().x + row.clientWidth / 2);
    fade(row);
  }
}

document.addEventListener("scroll", ({ target }) => target.matches?.(ROWS) && fade(target), true);
document.addEventListener("htmx:after:settle", ({ target }) => target.querySelector?.(ROWS) && arrange());
addEventListener("resize", arrange);
arrange();

// Gives a terminal the colours of the page's theme, from the --ansi properties, and follows a change of theme.

const HUES = ["red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const PROPERTIES = {
  background: "background",
  cursorAccent: "background",
  foreground: "foreground",
  cursor: "cursor",
  selectionBackground: "selection",
  black: "black",
  brightBlack: "grey",
  ...Object.fromEntries(HUES.flatMap((hue) => [[hue, hue], [`bright${hue[0].toUpperCase()}${hue.slice(1)}`, hue]])),
};

export function followTheme(terminal, screen) {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

  // xterm.js reads only plain colours, so each is painted to see what it comes to.
  function plain(name) {
    screen.style.color = `var(--ansi-${name})`;
    pixel.fillStyle = getComputedStyle(screen).color;
    pixel.fillRect(0, 0, 1, 1);
    return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
  }

  function paint() {
    terminal.options.theme = Object.fromEntries(Object.entries(PROPERTIES).map(([key, name]) => [key, plain(name)]));
  }

  paint();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  new MutationObserver(paint).observe(document.documentElement, { attributes: true });
}

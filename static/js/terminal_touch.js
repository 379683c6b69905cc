// What a terminal needs on a phone: the keys that its keyboard lacks, scrolling by finger, and room above the keyboard.

const KEYS = { Escape: "\x1b", Tab: "\t", Interrupt: "\x03" };
const ARROWS = { Up: "A", Down: "B", Right: "C", Left: "D" };

// Returns a function that applies the row's Ctrl, if it is down, to what was typed.
export function suitTouch(terminal, screen) {
  const row = document.querySelector("[data-terminal-keys]");
  const control = row.querySelector("[data-key=Control]");
  const arrow = (name) => `\x1b${terminal.modes.applicationCursorKeysMode ? "O" : "["}${ARROWS[name]}`;

  row.addEventListener("mousedown", (event) => event.preventDefault()); // Or the keyboard would close.
  row.addEventListener("click", ({ target: { dataset: { key } } }) => {
    if (key === "Control") {
      control.ariaPressed = String(control.ariaPressed !== "true");
      terminal.focus();
    } else if (key) terminal.input(KEYS[key] ?? arrow(key));
  });

  let lastY;
  screen.addEventListener("touchstart", ({ touches }) => (lastY = touches[0].clientY), { passive: true });
  screen.addEventListener("touchmove", (event) => {
    if (event.touches.length > 1 || !terminal.buffer.active.baseY) return;
    event.preventDefault();
    const lineHeight = screen.clientHeight / terminal.rows;
    const lines = Math.trunc((lastY - event.touches[0].clientY) / lineHeight);
    lastY -= lines * lineHeight;
    terminal.scrollLines(lines);
  }, { passive: false });

  visualViewport.addEventListener("resize", () => {
    const frame = screen.parentElement;
    frame.style.setProperty("--visible", `${visualViewport.height * visualViewport.scale}px`);
    if (screen.contains(document.activeElement)) frame.scrollIntoView({ block: "nearest" });
  });

  return (typed) => {
    if (control.ariaPressed !== "true" || typed.length !== 1) return typed;
    control.ariaPressed = "false";
    return /[ @-~]/.test(typed) ? String.fromCharCode(typed.charCodeAt(0) & 31) : typed;
  };
}

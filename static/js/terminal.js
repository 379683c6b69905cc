// data-terminal: a screen for the session whose socket it names. fusion/web/terminal_socket.py describes the messages.

const LONGEST_MESSAGE = 1000;
const LONGEST_PASTE = 1_000_000;

const screen = document.querySelector("[data-terminal]");
const status = document.querySelector("[data-terminal-status]");
const [{ Terminal }, { FitAddon }, { followTheme }, { suitTouch }] = await Promise.all(
  ["xterm", "fit", "colours", "touch"].map((name) => import(screen.dataset[name])),
);

const { fontFamily, fontSize } = getComputedStyle(screen);
const terminal = new Terminal({ fontFamily, fontSize: parseFloat(fontSize), lineHeight: 1.15, scrollback: 10_000, minimumContrastRatio: 4.5 });
const fit = new FitAddon();
terminal.loadAddon(fit);
followTheme(terminal, screen);
terminal.open(screen);
fit.fit();
const withControl = suitTouch(terminal, screen);

let socket, retry, ended;
let position = 0; // In the session's output, of the next byte to come.
let answered = 0; // Output up to here has been drawn before, so a question in it must not be answered again.
let replaying = 0;
let unsent = [];

function connect() {
  clearTimeout(retry);
  if (socket || ended || document.hidden) return;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${screen.dataset.terminal}?from=${position}`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => (typeof data === "string" ? hear(JSON.parse(data)) : draw(new Uint8Array(data)));
  socket.onclose = () => {
    leave();
    status.textContent ||= "Not connected. The session goes on, and this screen will catch up.";
    retry = setTimeout(connect, 1000);
  };
}

function leave() {
  if (!socket) return;
  socket.onmessage = socket.onclose = null;
  socket.close();
  socket = null;
}

function hear(news) {
  if ("at" in news) {
    if (news.at !== position) terminal.write("\x1bc"); // A reset, in turn with the output that waits to be drawn.
    ({ at: position, answered } = news);
    status.textContent = "";
    tellSize();
    unsent?.forEach((bytes) => socket.send(bytes));
    unsent = null;
  } else if (news.ending) {
    ended = true;
    leave();
    terminal.write("\x1b[?25l");
    status.textContent = news.ending === "closed" ? "This session has been closed." : `Ended: ${news.ending}.`;
  } else {
    status.textContent = news.problem;
  }
}

function draw(bytes) {
  const old = Math.min(Math.max(answered - position, 0), bytes.length);
  const drawn = (position += bytes.length);
  if (old) {
    replaying++;
    terminal.write(bytes.subarray(0, old), () => replaying--);
  }
  terminal.write(bytes.subarray(old), () => tell({ drawn }));
}

function tell(news) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(news));
}

function tellSize() {
  tell({ size: [terminal.cols, terminal.rows] });
}

// What is typed before the first connection waits for it. Later, it could reach a program that was not meant.
function type(bytes) {
  if (ended) return;
  if (bytes.length > LONGEST_PASTE) {
    status.textContent = "That is too much to paste. The limit is 1 MB.";
    return;
  }
  if (!unsent && socket?.readyState !== WebSocket.OPEN) return;
  status.textContent = "";
  for (let start = 0; start < bytes.length; start += LONGEST_MESSAGE) {
    const part = bytes.subarray(start, start + LONGEST_MESSAGE);
    unsent ? unsent.push(part) : socket.send(part);
  }
}

terminal.onData((text) => {
  const isAnswer = replaying && /^\x1b[[\]P]/.test(text) && !text.startsWith("\x1b[200~");
  if (!isAnswer) type(new TextEncoder().encode(withControl(text)));
});
terminal.onBinary((text) => type(Uint8Array.from(text, (each) => each.charCodeAt(0))));
terminal.onResize(tellSize);
terminal.textarea.addEventListener("focus", tellSize); // Of two screens, the one in use decides.
terminal.attachCustomKeyEventHandler((event) => {
  const copies = event.ctrlKey && event.code === "KeyC" && (event.shiftKey || terminal.hasSelection());
  const leaves = event.shiftKey && event.key === "Escape";
  if (event.type !== "keydown" || !(copies || leaves)) return true;
  event.preventDefault();
  if (leaves) document.querySelector("#sessions [aria-current]")?.focus();
  else document.execCommand("copy") && terminal.clearSelection(); // navigator.clipboard needs HTTPS.
  return false;
});

new ResizeObserver(() => fit.fit()).observe(screen);
document.addEventListener("visibilitychange", () => (document.hidden ? leave() : connect()));
if (!document.querySelector("[autofocus]") && !matchMedia("(pointer: coarse)").matches) terminal.focus();
connect();

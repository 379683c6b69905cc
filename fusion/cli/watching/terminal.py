"""Borrowing the terminal, and giving it back however the program ends."""

import os
import re
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from rich.console import Console
from rich.text import Text

from fusion.errors import BadInput

RESIZED = "resized"

# The other screen, no cursor, no wrapping, and pasted text marked as such.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h", "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
_KEY = re.compile(r"\x1b\[[0-?]*[@-~]|\x1bO.|.", re.DOTALL)
_PASTE_STARTS, _PASTE_ENDS = "\x1b[200~", "\x1b[201~"
_SEQUENCES = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_SEQUENCES |= {"1~": "home", "4~": "end", "5~": "page up", "6~": "page down"}
_NAMES = {"\n": "enter", "\r": "enter", "\x1b": "escape", "\x7f": "escape", "\x04": "page down", "\x15": "page up"}
_NAMES |= {"k": "up", "j": "down", "l": "right", "h": "left", "g": "home", "G": "end", " ": "page down"}


class Screen:
    def __init__(self, console: Console, signals: int) -> None:
        self.console, self._signals = console, signals
        self._shown: dict[int, Text] = {}
        self._pasting = False

    def keys(self, seconds: float) -> list[str]:
        """What was pressed within that time. Pasted text presses nothing."""
        ready, _, _ = select.select([sys.stdin, self._signals], [], [], seconds)
        keys = []
        if self._signals in ready:
            os.read(self._signals, 1024)
            self._shown.clear()
            keys.append(RESIZED)
        if sys.stdin in ready:
            typed = os.read(sys.stdin.fileno(), 65536).decode(errors="replace") or "q"
            for key in _KEY.findall(typed):
                if key in (_PASTE_STARTS, _PASTE_ENDS):
                    self._pasting = key == _PASTE_STARTS
                elif not self._pasting:
                    keys.append(_SEQUENCES.get(key[2:]) or _NAMES.get(key, key))
        return keys

    def show(self, lines: list[Text]) -> None:
        """Only the lines that differ are sent."""
        output = []
        for row, line in enumerate(lines, 1):
            if self._shown.get(row) != line:
                with self.console.capture() as drawn:
                    self.console.print(line, end="", no_wrap=True, overflow="crop")
                output.append(f"\x1b[{row}H\x1b[2K{drawn.get()}")
                self._shown[row] = line
        _send("".join(output))


@contextmanager
def taken_over() -> Iterator[Screen]:
    console = Console(markup=False, emoji=False, highlight=False, _environ=_without_a_fixed_size())
    if console.is_dumb_terminal:
        raise BadInput("This terminal cannot draw the board. Set TERM, or use `fusion task list`.")
    signals, ring = os.pipe()
    os.set_blocking(ring, False)
    signal.set_wakeup_fd(ring)
    signal.signal(signal.SIGWINCH, lambda number, frame: None)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    with ExitStack() as stack:
        _borrow(stack)

        def suspend(number: int, frame: object) -> None:
            stack.close()
            signal.raise_signal(signal.SIGSTOP)
            _borrow(stack)

        signal.signal(signal.SIGTSTP, suspend)
        yield Screen(console, signals)


def _borrow(stack: ExitStack) -> None:
    stack.callback(_give_back, termios.tcgetattr(sys.stdin))
    tty.setcbreak(sys.stdin)
    _send(_ENTER)


def _give_back(modes: list[object]) -> None:
    with suppress(OSError, termios.error):  # The window has been closed.
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, modes)  # type: ignore[arg-type]
        _send(_LEAVE)


def _send(text: str) -> None:
    data = text.encode(sys.stdout.encoding, errors="replace")
    while data:  # Not through sys.stdout, which a signal's handler may not enter twice.
        data = data[os.write(sys.stdout.fileno(), data) :]


def _without_a_fixed_size() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}

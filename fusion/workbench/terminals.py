"""Terminal sessions. Each is a shell or a script on a pseudo-terminal, and lasts whether or not anyone is looking."""

import fcntl
import os
import socket
import struct
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector

from fusion.errors import BadInput
from fusion.sandbox import process
from fusion.stop import Stop, Stopped
from fusion.store import settings
from fusion.store.changes import Change, announce
from fusion.text import one_line
from fusion.workbench import launching
from fusion.workbench.residents import Resident, Residents, audit
from fusion.workbench.scripts import Script
from fusion.workbench.scrollback import Scrollback
from fusion.workbench.spots import Spot

MOST_SESSIONS = 16
SCROLLBACK = 1 << 20
WINDOW = 1 << 16  # How far the output may run ahead of what a screen has drawn.
MOST_UNREAD_INPUT = 1 << 20
PATIENCE = 5  # Seconds that a silent screen, such as a sleeping phone's, may hold the program up.
UNWATCHED_PAUSE = 0.004  # After each read, so that a flood which nobody sees costs the server little.

_ENV = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_CTRL_C = b"\x03"


@dataclass(eq=False)
class Screen:
    wake: Callable[[], object]
    drawn: int = 0
    heard_at: float = field(default_factory=time.monotonic)


class Terminal(Resident):
    def __init__(self, spot: Spot, name: str, words: list[str]) -> None:
        super().__init__(spot)
        self.name = name
        self.output = Scrollback(SCROLLBACK)
        self.drawn = 0  # By any screen. What a program asked of the terminal up to here has been answered.
        self.ending: str | None = None
        self.exit_code: int | None = None
        self._words = words
        self._screens: set[Screen] = set()
        self._typed = bytearray()
        self._size: tuple[int, int] | None = (100, 30)
        self._closing = False
        self._lock, self._stop = threading.Lock(), Stop()
        self._finished: process.Finished | None = None

    def begin(self) -> None:
        network = settings.of(self.spot.project).allow_network
        launch = launching.through("seat", self._words, self.spot, _ENV, network=network)
        self._master, slave = os.openpty()
        self._bell, self._rung = socket.socketpair()
        self._bell.setblocking(False)
        os.set_blocking(self._master, False)
        self._apply_size()
        self._runner = threading.Thread(target=self._run, args=[launch, slave], name="terminal", daemon=True)
        self._keeper = threading.Thread(target=self._keep, name="terminal output", daemon=True)
        self._runner.start()
        self._keeper.start()

    def end(self) -> None:
        self._closing = True
        self._ring()

    def wait(self) -> None:
        self._keeper.join()

    def type(self, data: bytes) -> None:
        with self._lock:
            if data == _CTRL_C:  # It must not queue behind a paste that the program does not read.
                self._typed.clear()
            elif len(self._typed) + len(data) > MOST_UNREAD_INPUT:
                raise BadInput("The program is not reading what is typed.")
            self._typed += data
        self._ring()

    def resize(self, columns: int, rows: int) -> None:
        if not (0 < columns <= 2000 and 0 < rows <= 2000):
            raise BadInput("A terminal has from 1 to 2,000 columns and rows.")
        with self._lock:
            self._size = columns, rows
        self._ring()

    @contextmanager
    def watched(self, wake: Callable[[], object]) -> Iterator[Screen]:
        """`wake` is called when there is more output, and at the end."""
        self._screens.add(screen := Screen(wake))
        try:
            yield screen
        finally:
            self._screens.discard(screen)
            self._ring()

    def note_drawn(self, screen: Screen, position: int) -> None:
        screen.drawn, screen.heard_at = min(position, self.output.end), time.monotonic()
        self.drawn = max(self.drawn, screen.drawn)
        self._ring()

    def _run(self, launch: process.Launch, slave: int) -> None:
        with os.fdopen(slave, "rb") as keys, os.fdopen(os.dup(slave), "wb") as display, suppress(Stopped):
            self._finished = launching.run(launch, self.spot, self._stop, [keys, display])

    def _keep(self) -> None:
        with suppress(OSError):  # How Linux says that the last program has left the terminal.
            while not self._closing and self._pump():
                pass
        while not self._closing and self._runner.is_alive():  # A program may close its output and work on.
            self._runner.join(0.1)
        os.close(self._master)  # A hang-up, on which a shell saves its history.
        self._runner.join(0.3)
        self._stop.request()
        self._runner.join()
        with self._lock:
            self._bell.close()
        self._rung.close()
        if done := self._finished:
            self.output.add(done.output.replace("\n", "\r\n").encode())
            self.exit_code = done.exit_code
        self.ending = done.ending if done and not self._closing else "closed"
        self._wake_screens()
        announce(Change(self.spot.project.id, "terminal", chatter=True))

    def _pump(self) -> bool:
        self._apply_size()
        attentive = [each.drawn for each in list(self._screens) if time.monotonic() - each.heard_at < PATIENCE]
        held_up = bool(attentive) and self.output.end - max(attentive) >= WINDOW
        with DefaultSelector() as waiting:  # On macOS, poll does not work on a terminal.
            waiting.register(self._rung, EVENT_READ)
            if wanted := (0 if held_up else EVENT_READ) | (EVENT_WRITE if self._typed else 0):
                waiting.register(self._master, wanted)
            ready = {key.fileobj: events for key, events in waiting.select(1 if held_up else None)}
        if self._rung in ready:
            self._rung.recv(4096)
        if ready.get(self._master, 0) & EVENT_READ:
            with suppress(BlockingIOError):
                if not (data := os.read(self._master, WINDOW)):
                    return False
                self.output.add(data)
                self._wake_screens()
                time.sleep(0 if attentive else UNWATCHED_PAUSE)
        if ready.get(self._master, 0) & EVENT_WRITE:
            with self._lock, suppress(BlockingIOError):
                del self._typed[: os.write(self._master, self._typed[:4096])]
        return True

    def _apply_size(self) -> None:
        with self._lock:
            size, self._size = self._size, None
        if size:
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HH4x", size[1], size[0]))

    def _ring(self) -> None:
        with self._lock, suppress(OSError):  # It has rings enough unread, or has ended.
            self._bell.send(b".")

    def _wake_screens(self) -> None:
        for screen in list(self._screens):
            screen.wake()


sessions = Residents[Terminal]("terminal", MOST_SESSIONS)


def open_shell(spot: Spot) -> Terminal:
    if spot.task:  # The sandbox's home folder is empty, so there is no profile to read.
        name, words = "bash", ["env", r"PS1=\[\e[36m\]\W\[\e[0m\] $ ", "bash", "--norc"]
    else:
        name, words = Path(launching.own_shell()).name, [launching.own_shell()]
    terminal = sessions.admit(Terminal(spot, _unused(name, spot), words))
    audit(spot, "started", f"Opened terminal {terminal.id}")
    return terminal


def run_script(spot: Spot, script: Script) -> Terminal:
    """It takes the place of its last run here, if that has ended."""
    sessions.evict([each for each in sessions.at(spot.folder) if each.name == script.name and each.ending])
    terminal = sessions.admit(Terminal(spot, _unused(script.name, spot), launching.script_words(spot, script.command)))
    audit(spot, "started", f"Ran the script {script.name} ({one_line(script.command, 300)}) as terminal {terminal.id}")
    return terminal


def close(terminal: Terminal) -> None:
    sessions.evict([terminal])


def _unused(name: str, spot: Spot) -> str:
    taken = {each.name for each in sessions.at(spot.folder)}
    return next(each for number in count(1) if (each := name if number == 1 else f"{name} {number}") not in taken)

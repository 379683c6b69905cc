"""Telling the engine and open pages that something was committed, so that neither has to poll.

A change carries no content; listeners read the database. Another process, such as the CLI, reaches the
server's listeners through a named pipe in the data folder.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fusion.store.database import db
from fusion.store.home import home


@dataclass(frozen=True)
class Change:
    project_id: int | None = None  # None: it may concern any project.
    subject: str = ""
    chatter: bool = False  # Progress within a job. Worth showing, but it cannot make other work due.
    unseen: bool = False  # Only the engine needs to know.


Listener = Callable[[Change], None]

_listeners: list[Listener] = []


def announce(change: Change) -> None:
    """Tell listeners once the current transaction has committed."""
    db.after_commit(lambda: _tell(change) if _listeners else _ring())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """`listener` runs in the thread that committed, so it should only set a flag."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def relay_other_processes() -> None:
    with suppress(FileExistsError):
        os.mkfifo(home() / "changes", 0o600)
    pipe = os.open(home() / "changes", os.O_RDWR)  # Holding the write end too means a read never sees end of file.

    def relay() -> None:
        while os.read(pipe, 4096):
            _tell(Change())

    threading.Thread(target=relay, name="changes", daemon=True).start()


def _tell(change: Change) -> None:
    for listener in tuple(_listeners):
        listener(change)


def _ring() -> None:
    with suppress(OSError):  # No server is listening, or it has rings enough unread.
        pipe = os.open(home() / "changes", os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(pipe, b".")
        finally:
            os.close(pipe)

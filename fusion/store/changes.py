"""Telling the engine and open pages that something was committed, so that neither has to poll.

A change carries no content; listeners read the database. Another process, such as the CLI, reaches the server's
listeners through a named pipe in the data folder. On PostgreSQL every process reaches every other through NOTIFY.
"""

import json
import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from fusion.store.database import BEFORE_COMMIT, db, postgres
from fusion.store.home import home

if TYPE_CHECKING:
    from fusion.store.postgres import Postgres

CHANNEL = "fusion"
MOST_TOLD = 20  # Of one transaction's changes. Past that, others are told only that anything may have changed.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    project_id: int | None = None  # None: it may concern any project.
    subject: str = ""
    chatter: bool = False  # Progress within a job. Worth showing, but it cannot make other work due.
    unseen: bool = False  # Only the engine needs to know.


Listener = Callable[[Change], None]

ADMITTERS: list[Callable[[], None]] = []
"""In a cluster, each is called at the end of any transaction that may have made work due."""

_listeners: list[Listener] = []
_unsent = threading.local()
_this_process = uuid.uuid4().hex[:8]


def announce(change: Change) -> None:
    """Tell listeners once the current transaction has committed."""
    db.after_commit(lambda: _tell(change) if _listeners or postgres() else _ring())
    if postgres():
        _pending()[change] = None
        if not db.in_transaction():
            _notify()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """`listener` runs in the thread that committed, so it should only set a flag."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def relay_other_processes() -> None:
    if database := postgres():
        threading.Thread(target=_relay_notices, args=(database,), name="changes", daemon=True).start()
        return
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


def _pending() -> dict[Change, None]:
    """This thread's. Those of a transaction that was rolled back go with the next, which does no harm."""
    pending: dict[Change, None] = vars(_unsent).setdefault("changes", {})
    return pending


def _finish() -> None:
    if not all(change.chatter for change in _pending()):
        for admit in ADMITTERS:
            admit()
    _notify()


def _notify() -> None:
    """A process with no engine has admitted nothing, so it sends the one change that has every engine look."""
    if not (pending := _pending()):
        return
    is_enough = (ADMITTERS or all(change.chatter for change in pending)) and len(pending) <= MOST_TOLD
    told = [(each.project_id, each.subject[:200], each.chatter, each.unseen) for each in pending]
    pending.clear()
    if postgres():
        payload = json.dumps([_this_process, os.getpid(), told if is_enough else [astuple(Change())]])
        db.execute_sql("SELECT pg_notify(%s, %s)", [CHANNEL, payload])


def _relay_notices(database: "Postgres") -> None:
    while postgres() is database:
        try:
            with database.new_connection() as connection:
                connection.execute(f"LISTEN {CHANNEL}")
                _tell(Change())  # Whatever happened while nobody listened.
                for notice in connection.notifies():
                    *sender, told = json.loads(notice.payload)
                    for each in told if sender != [_this_process, os.getpid()] else ():
                        _tell(Change(*each))
        except Exception as error:
            log.debug("Not hearing other nodes' changes: %s", error)
            time.sleep(0.5)


BEFORE_COMMIT.append(_finish)

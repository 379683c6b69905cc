"""SQLite, as Fusion sets it up."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from peewee import SqliteDatabase

from fusion.store.sql import QuickContext

MOST_SPARE = 4

# Each connection has a cache of its own, here of 256 KB. The system keeps the file in memory for all.
_PRAGMAS = {"synchronous": "normal", "foreign_keys": 1, "cache_size": -256}


class Sqlite(SqliteDatabase):
    """Peewee's own pool would keep for ever the connection of a thread that ends without giving it back."""

    context_class = QuickContext
    _spare: list[sqlite3.Connection] | None = None

    def __init__(self) -> None:
        super().__init__(None, lock_type="IMMEDIATE", timeout=30, pragmas=_PRAGMAS, check_same_thread=False)
        self.register_function(lambda text: text and text.casefold(), "fusion_fold", 1)  # It knows only ASCII's cases.

    def init(self, *arguments: Any, **options: Any) -> None:
        super().init(*arguments, **options)
        _close_all(self._spare)  # They belong to the file that was used before.

    @contextmanager
    def reusing_connections(self) -> Iterator[None]:
        """Each job and request has a thread, and a new connection would read the whole schema for it."""
        self._spare = spare = list[sqlite3.Connection]()
        try:
            yield
        finally:
            self._spare = None
            _close_all(spare)

    def _connect(self) -> Any:
        with suppress(IndexError):
            return (self._spare or []).pop()
        return super()._connect()  # type: ignore[misc]

    def _close(self, connection: sqlite3.Connection) -> None:
        if (spare := self._spare) is not None and len(spare) < MOST_SPARE and not connection.in_transaction:
            spare.append(connection)
        else:
            connection.close()


def _close_all(connections: list[sqlite3.Connection] | None) -> None:
    while connections:
        connections.pop().close()

"""PostgreSQL, made to keep the promises that the rest of Fusion has from SQLite.

Writers take turns, on all machines together. Text has no length limit and sorts by its bytes. JSON keeps its order.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import peewee
import psycopg
from playhouse.pool import PooledDatabase
from psycopg.adapt import Buffer, Loader
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.string import StrDumperUnknown

from fusion.errors import BadInput, DatabaseLost
from fusion.store.sql import QuickContext
from fusion.text import one_line

OLDEST = 14
MOST_CONNECTIONS = 8  # For a process. A thread has one only for a statement or a transaction.
PATIENCE = 10.0  # So that work rides out a restart of the server.
WRITERS_LOCK = 0x46555331

_TEXT = 'TEXT COLLATE "C"'
# Either side finds out within seconds that the other has gone.
_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 10_000}
# A node that freezes or is cut off in a transaction would otherwise keep the writers' lock.
_SESSION = "SET idle_in_transaction_session_timeout = '8s'; SET tcp_user_timeout = '10s'; SET jit = off"


class _WithoutNul(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(without_nul(obj))


class _Sum(Loader):
    """The sum of whole numbers is a `numeric`."""

    def load(self, data: Buffer) -> Any:
        return json.loads(bytes(data))


class _JsonAsText(peewee.BaseJSONMethods):  # type: ignore[name-defined,misc]
    def make_value_wrapper(self, dumps: Callable[[Any], str]) -> Callable[[Any], str]:
        return dumps


class Postgres(PooledDatabase, peewee.PostgresqlDatabase):  # type: ignore[misc]
    field_types = peewee.PostgresqlDatabase.field_types | {"AUTO": "BIGSERIAL", "INT": "BIGINT", "JSON": "TEXT"}
    context_class = QuickContext
    json_methods = _JsonAsText
    psycopg2_adapter = psycopg3_adapter = peewee.Psycopg3Adapter

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:  # Its message may quote the password.
            raise BadInput("A database's address looks like postgresql://user:password@host/name.") from None
        self.conninfo = make_conninfo("", **{**_TIMEOUTS, **given, "client_encoding": "utf8"})
        self.place = f"{given.get('host', 'localhost')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self.patience = 0.0
        super().__init__(self.place, max_connections=MOST_CONNECTIONS, timeout=60)
        self._adapter.connect = lambda database: self.new_connection()
        self._adapter.check_driver = lambda: None  # Peewee is imported without it: see fusion/__init__.py.

    def new_connection(self) -> "psycopg.Connection[Any]":
        """Outside the pool."""
        connection = psycopg.connect(self.conninfo, autocommit=True, cursor_factory=psycopg.ClientCursor)
        connection.adapters.register_dumper(str, _WithoutNul)
        connection.adapters.register_loader("numeric", _Sum)
        connection.execute(_SESSION)
        return connection

    def check(self) -> None:
        """From here on, a statement waits for a server that is restarting."""
        version, encoding = self.execute_sql(
            "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')"
        ).fetchone()
        if version < OLDEST or encoding != "UTF8":
            raise BadInput(f"Fusion needs PostgreSQL {OLDEST} or newer, in UTF8. This is {version}, in {encoding}.")
        self.patience = PATIENCE

    def begin(self, isolation_level: object = None) -> None:
        self._run(f"BEGIN; SELECT pg_advisory_xact_lock({WRITERS_LOCK})", None, keeping=True)

    def commit(self) -> None:
        with self._noticing_a_loss():
            super().commit()

    def rollback(self) -> None:
        with suppress(peewee.OperationalError, peewee.InterfaceError):  # A lost transaction is rolled back already.
            super().rollback()

    def get_binary_type(self) -> type[bytes]:
        return bytes

    def _execute_cursor(self, sql: str, params: Any, **options: Any) -> Any:
        if sql.startswith(("CREATE TABLE", "ALTER TABLE")):
            sql = re.sub(r"\bVARCHAR\(\d+\)|\bTEXT\b", _TEXT, sql)
        if self.in_transaction():
            with self._noticing_a_loss():
                return super()._execute_cursor(sql, params)
        return self._run(sql, params)

    def _run(self, sql: str, params: Any, *, keeping: bool = False) -> Any:
        """What runs outside a transaction can be tried again. A cursor has all its rows at once."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                with self._noticing_a_loss():
                    return super()._execute_cursor(sql, params)
            except DatabaseLost:
                self.close()
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.1)
            finally:
                if not keeping:
                    self.close()

    @contextmanager
    def _noticing_a_loss(self) -> Iterator[None]:
        try:
            yield
        except peewee.PeeweeException as error:
            if not self.is_closed() and not self.connection().closed:
                raise
            self.close_idle()
            raise DatabaseLost(f"The database at {self.place} cannot be reached: {one_line(str(error), 300)}") from None

    def _is_closed(self, connection: "psycopg.Connection[Any]") -> bool:
        return connection.closed

    def _can_reuse(self, connection: "psycopg.Connection[Any]") -> bool:
        return connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE


def without_nul(text: str) -> str:
    """PostgreSQL's text cannot hold one."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")

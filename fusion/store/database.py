"""Opening the database, and writing to it."""

import fcntl
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from peewee import Database, DatabaseError, DatabaseProxy, Field, Model, fn

from fusion.errors import FusionError
from fusion.store import files, identity, schema, sql
from fusion.store.home import home
from fusion.store.local import Sqlite
from fusion.store.prepared import Prepared

if TYPE_CHECKING:
    from fusion.store.postgres import Postgres

if sys.modules.get("psycopg", ...) is None:  # Peewee has been imported without it: see fusion/__init__.py.
    del sys.modules["psycopg"]

URL_VARIABLE = "FUSION_DATABASE_URL"

sqlite = Sqlite()
_proxy = DatabaseProxy()
_proxy.initialize(sqlite)
db = cast(Database, _proxy)

# SQLite makes a second writer sleep and poll. Threads of one process queue here instead.
_writer = threading.Lock()

BEFORE_COMMIT: list[Callable[[], None]] = []


class Row(Model):
    class Meta:
        database = db
        legacy_table_names = False
        only_save_dirty = True

    @classmethod
    def get_by_id(cls, key: Any) -> Self:
        found = None if cls._meta.composite_key else cls.with_id(key)
        return found or cls.get(cls._meta.primary_key == key)  # Which raises Peewee's own error.

    @classmethod
    def with_id(cls, key: Any) -> Self | None:
        return next(iter(_by_id(cls).rows(cast(Field, cls._meta.primary_key).db_value(key))), None)


@cache
def _by_id(model: type[Row]) -> Prepared:
    return Prepared(lambda key: model.select().where(model._meta.primary_key == key))


def has_words(query: str, first: Any, *others: Any) -> list[Any]:
    """Conditions that hold where each word of `query` is in one of these texts, in any letter case."""
    whole = fn.fusion_fold(reduce(lambda so_far, each: so_far.concat(" ").concat(each), others, first))
    return [whole.contains(word) for word in query.casefold().split()[:12]]


@contextmanager
def transaction() -> Iterator[None]:
    """All writes go through here. A nested block joins the one around it."""
    if db.in_transaction():
        yield
        return
    try:
        with _writer, db.transaction():
            yield
            for finish in BEFORE_COMMIT:
                finish()
    finally:
        if postgres():
            db.close()  # Which gives the connection back to the pool.


def one_write() -> AbstractContextManager[None]:
    """For a single statement that bears repeating and that no rule depends on. In a cluster it waits for no writer."""
    return nullcontext() if postgres() else transaction()


def postgres() -> "Postgres | None":
    """The database, if it is one that several machines can share."""
    return None if _proxy.obj is sqlite else cast("Postgres", _proxy.obj)


def configured_url() -> str:
    return os.environ.get(URL_VARIABLE, "").strip()


def open_database() -> None:
    """Connect to the board's database, creating or migrating it as needed."""
    url, path = configured_url(), files.database_path()
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        _open_postgres(url) if url else _open_sqlite(path)
    except (OSError, DatabaseError, sqlite3.Error) as error:
        advice = "`fusion restore` brings back a backup, and FUSION_HOME chooses another data folder."
        what, advice = ("the database", f"Check {URL_VARIABLE}.") if url else (path, advice)
        raise FusionError(f"Cannot open {what}: {error}. {advice}") from error


def use(database: "Path | Postgres") -> None:
    """Point the models at a file or at a server."""
    if (old := postgres()) and old is not database:
        old.close_idle()
    if isinstance(database, Path):
        sqlite.init(str(database))
    if (wanted := sqlite if isinstance(database, Path) else database) is not _proxy.obj:
        _proxy.initialize(wanted)
        sql.dialect = "sqlite" if wanted is sqlite else "postgresql"


def connect_to(url: str) -> "Postgres":
    try:
        from fusion.store.postgres import Postgres
    except ImportError as error:
        raise FusionError(
            f"PostgreSQL needs the extra `cluster`: pip install 'fusion-board[cluster]'. {error}"
        ) from None
    (database := Postgres(url)).check()
    return database


def _open_postgres(url: str) -> None:
    use(database := connect_to(url))
    from fusion.store import joining

    joining.prepare(database)


def _open_sqlite(path: Path) -> None:
    if identity.joined().exists():  # The file's board is an old one, whose tasks must not run a second time.
        where, back = identity.joined().read_text(), "`fusion restore` brings a backup of it back to SQLite."
        raise FusionError(f"This board is on PostgreSQL, at {where}. Set {URL_VARIABLE}. {back}", "ON_POSTGRESQL")
    if not path.exists():
        path.touch(mode=0o600)
    is_behind = schema.pending(_applied(), path)
    use(path)
    if is_behind:
        _migrate()


def _applied() -> list[str]:
    with files.read_only(files.database_path()) as connection:
        return schema.applied(connection)


def _migrate() -> None:
    from fusion.store import backups

    with (home() / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        had = _applied()  # Another process may have migrated it while this one waited.
        if had and schema.pending(had, files.database_path()):
            backups.make(backups.Reason.MIGRATION)
        schema.migrate(sqlite)

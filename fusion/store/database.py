"""Opening the database, and writing to it."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, Self, cast

from peewee import SCOPE_VALUES, Context, DatabaseError, Field, Model, SqliteDatabase, fn

from fusion.errors import FusionError
from fusion.store import files, schema
from fusion.store.home import home
from fusion.store.prepared import Prepared


class QuickContext(Context):
    """Writes a column's name as Peewee does, but in one step. Columns are half of the work of writing a query."""

    def sql(self, node: Any) -> Any:
        if not isinstance(node, Field) or type(node).__sql__ is not Field.__sql__:
            return Context.sql(self, node)
        table = "" if self.scope == SCOPE_VALUES else f'"{self.alias_manager[node.model._meta.table]}".'
        return self.literal(f'{table}"{node.column_name}"')


# Each thread has a connection with a cache of its own, here of 256 KB. The system keeps the file in memory for all.
_PRAGMAS = {"synchronous": "normal", "foreign_keys": 1, "cache_size": -256}

db = SqliteDatabase(None, lock_type="IMMEDIATE", timeout=30, pragmas=_PRAGMAS)
db.context_class = QuickContext
db.register_function(lambda text: text and text.casefold(), "casefold", 1)  # SQLite knows the cases of ASCII alone.

# SQLite makes a second writer sleep and poll. Threads of one process queue here instead.
_writer = threading.Lock()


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
    whole = fn.casefold(reduce(lambda so_far, each: so_far.concat(" ").concat(each), others, first))
    return [whole.contains(word) for word in query.casefold().split()[:12]]


@contextmanager
def transaction() -> Iterator[None]:
    """All writes go through here. A nested block joins the one around it."""
    if db.in_transaction():
        yield
    else:
        with _writer, db.transaction():
            yield


def open_database() -> None:
    """Connect to the data folder's database, creating or migrating it as needed."""
    path = files.database_path()
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        is_behind = schema.pending(_applied(), path)
        db.init(str(path))
        if is_behind:
            _migrate()
    except (OSError, DatabaseError, sqlite3.Error) as error:
        advice = "`fusion restore` brings back a backup, and FUSION_HOME chooses another data folder."
        raise FusionError(f"Cannot open {path}: {error}. {advice}") from error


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
        schema.migrate(db)

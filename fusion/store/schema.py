"""A database's version is the list of migrations that it has had."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

from peewee import Database, SqliteDatabase

from fusion.errors import FusionError

MIGRATIONS = Path(__file__).with_name("migrations")
HISTORY = "schema_migration"


def known() -> list[str]:
    return sorted(path.stem for path in MIGRATIONS.glob("[0-9]*.py"))


def applied(connection: sqlite3.Connection) -> list[str]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [HISTORY]).fetchone():
        return []
    return [name for (name,) in connection.execute(f"SELECT name FROM {HISTORY} ORDER BY name")]


def pending(had: Collection[str], source: object) -> list[str]:
    """The migrations that `source` still needs. Raises if it has had one that this version does not know."""
    names = known()
    if not set(had) <= set(names):
        raise FusionError(f"A newer Fusion wrote {source}. Upgrade Fusion to open it.", "TOO_NEW")
    return [name for name in names if name not in had]


def migrate(database: Database, up_to: str | None = None) -> None:
    from playhouse.migrations import Runner

    if isinstance(database, SqliteDatabase):
        database.pragma("journal_mode", "wal")
    Runner(database, str(MIGRATIONS)).up(up_to)

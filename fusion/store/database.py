"""Opening the database, and writing to it."""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peewee import DatabaseError, Model, SqliteDatabase

from fusion.errors import FusionError
from fusion.store.home import home

MIGRATIONS = Path(__file__).with_name("migrations")

db = SqliteDatabase(None, lock_type="IMMEDIATE", timeout=30, pragmas={"synchronous": "normal", "foreign_keys": 1})

# SQLite makes a second writer sleep and poll. Threads of one process queue here instead.
_writer = threading.Lock()


class Row(Model):
    class Meta:
        database = db
        legacy_table_names = False
        only_save_dirty = True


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
    path = home() / "fusion.db"
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        db.init(str(path))
        if _pending_migrations():
            _migrate()
    except (OSError, DatabaseError) as error:
        raise FusionError(f"Cannot open {path}: {error}. FUSION_HOME chooses another data folder.") from error


def _pending_migrations() -> set[str]:
    known = {path.stem for path in MIGRATIONS.glob("[0-9]*.py")}
    if not db.table_exists("schema_migration"):
        return known
    applied = {name for (name,) in db.execute_sql("SELECT name FROM schema_migration")}
    if applied - known:
        raise FusionError(f"A newer Fusion wrote the database in {home()}. Upgrade Fusion to open it.", "TOO_NEW")
    return known - applied


def _migrate() -> None:
    from playhouse.migrations import Runner

    with (home() / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        db.pragma("journal_mode", "wal")
        Runner(db, str(MIGRATIONS)).up()

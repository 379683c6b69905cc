"""Putting another board in the place of this one, for restore and import.

The new board is built, migrated and caught up with git in a file of its own. The old one is touched only after that.
"""

import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from peewee import DatabaseError

from fusion.engine import presence
from fusion.errors import FusionError, WrongState
from fusion.operations import catching_up
from fusion.store import backups, events, files, identity, schema
from fusion.store.backups import Reason
from fusion.store.database import configured_url, db, open_database, postgres, sqlite, transaction, use
from fusion.store.home import home


@dataclass(frozen=True)
class Replaced:
    saved: Path | None  # Where the old board is now.
    notes: list[str]


ON_POSTGRES: list[Callable[[], None]] = []  # Each is called in the transaction that puts a board there.


def has_a_board() -> bool:
    return bool(configured_url()) or (files.database_path().exists() and not identity.joined().exists())


@contextmanager
def staging() -> Iterator[Path]:
    """An empty file, which the models use until the block ends. No server can start here meanwhile."""
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if configured_url():
            open_database()
        if presence.engine_is_up():
            raise WrongState(f"Fusion is running on {home()}, or on another node. Stop it first.", "SERVER_RUNNING")
        with presence.claim(), tempfile.TemporaryDirectory(dir=home(), prefix=".staging-") as folder:
            staged, before = Path(folder, "fusion.db"), postgres()
            staged.touch(mode=0o600)
            use(staged)
            try:
                yield staged
            finally:
                use(before or files.database_path())
    except (OSError, DatabaseError, sqlite3.Error) as error:
        raise FusionError(f"The board in {home()} could not be replaced: {error}. Run `fusion doctor`.") from error


def install(staged: Path, reason: Reason, kind: str, text: str) -> Replaced:
    """`kind` and `text` are for the new board's audit trail."""
    schema.migrate(sqlite)
    if not configured_url():
        notes, live = _catch_up(files.database_path(), kind, text), files.database_path()
        saved = _save(live, reason) if live.exists() else None
        live.touch(mode=0o600)
        files.copy_database(staged, live)  # A rename would leave a command that has it open writing to the old file.
        identity.joined().unlink(missing_ok=True)
        open_database()
        return Replaced(saved, notes)
    open_database()
    saved = backups.make(reason).path
    use(staged)
    notes = _catch_up(saved, kind, text)
    open_database()
    into_postgres(staged)
    return Replaced(saved, notes)


def into_postgres(source: Path) -> dict[str, int]:
    from fusion.store import transfer

    database = postgres()
    assert database
    with transaction():
        counts = transfer.into(database, source)
        for listener in ON_POSTGRES:
            listener()
    return counts


def _catch_up(old: Path, kind: str, text: str) -> list[str]:
    with transaction():
        events.record(kind, text, None)
        notes = catching_up.catch_up(old, is_shared=bool(configured_url()))
    db.close()
    return notes


def _save(live: Path, reason: Reason) -> Path:
    """A damaged database cannot be backed up, so its files are moved aside as they are."""
    try:
        return backups.make(reason).path
    except FusionError as error:
        if error.code != "DAMAGED":
            raise
    aside = files.backup_folder() / f"damaged-{backups.name(reason, time.time())}"
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{live}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside

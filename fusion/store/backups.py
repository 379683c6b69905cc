"""Copies of the database, each one SQLite file, whichever kind it is. A copy's name says why and when it was made."""

import re
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from fusion.errors import FusionError
from fusion.store import files
from fusion.store.database import postgres
from fusion.store.home import home


class Reason(StrEnum):
    DAILY = "daily"
    MANUAL = "manual"
    MIGRATION = "before-migration"
    RESTORE = "before-restore"
    IMPORT = "before-import"


_NAME = re.compile(rf"({'|'.join(Reason)})-(\d{{8}}T\d{{6}}\.\d{{6}}Z)\.db")


@dataclass(frozen=True)
class Backup:
    path: Path
    reason: Reason
    at: float
    size: int


def make(reason: Reason, to: Path | None = None) -> Backup:
    """`to` is a file or a folder. Without it, the backup goes in the data folder."""
    now, path = time.time(), to or files.backup_folder()
    try:
        if not to:
            path.mkdir(mode=0o700, exist_ok=True)
        path = path / name(reason, now) if path.is_dir() else path
        with files.drafting(path) as draft:
            _copy(draft)
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("PRAGMA journal_mode = delete")  # Or reading it would need two more files beside it.
            files.verify(draft)
    except OSError as error:
        raise FusionError(f"Cannot write {path}: {error.strerror}. Check the folder and its disk.") from error
    except sqlite3.Error as error:
        code = "BACKUP_FAILED" if isinstance(error, sqlite3.OperationalError) else "DAMAGED"
        raise FusionError(f"Cannot back up the database: {error}. Run `fusion doctor`.", code) from error
    return Backup(path.resolve(), reason, now, path.stat().st_size)


@contextmanager
def as_a_file() -> Iterator[Path]:
    """The board as a SQLite file, to be read."""
    if not postgres():
        yield files.database_path()
        return
    with tempfile.TemporaryDirectory(dir=home(), prefix=".reading-") as folder:
        _copy(path := Path(folder, "board.db"))
        yield path


def _copy(draft: Path) -> None:
    if database := postgres():
        from fusion.store import transfer

        transfer.out_of(database, draft)
    elif shutil.disk_usage(draft).free < files.database_path().stat().st_size:
        raise OSError(0, "There is too little free space")
    else:
        files.copy_database(files.database_path(), draft)


def name(reason: Reason, at: float) -> str:
    return f"{reason}-{datetime.fromtimestamp(at, UTC):%Y%m%dT%H%M%S.%f}Z.db"


def every(reason: Reason | None = None) -> list[Backup]:
    """Those in the data folder, newest first. A file of any other name is the user's."""
    found = [
        Backup(path, Reason(named[1]), datetime.fromisoformat(named[2]).timestamp(), path.stat().st_size)
        for path in files.backup_folder().glob(f"{reason or ''}*.db")
        if (named := _NAME.fullmatch(path.name))
    ]
    return sorted(found, key=lambda backup: backup.at, reverse=True)


def rotate(kept: int) -> None:
    """Delete older daily backups, and the draft of any that was cut short. No daily backup may be under way."""
    for backup in every(Reason.DAILY)[kept:]:
        backup.path.unlink()
    for draft in files.backup_folder().glob(f".{Reason.DAILY}-*.part"):
        shutil.rmtree(draft)

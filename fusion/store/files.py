"""Whole files: writing one so that it is never seen half made, and reading a database without changing it."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fusion.errors import BadInput
from fusion.store.home import home
from fusion.text import one_line


def database_path() -> Path:
    return home() / "fusion.db"


def backup_folder() -> Path:
    return home() / "backups"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A file that only this user can read, which takes the place of `path` if the block ends well."""
    path = path.resolve()
    if path.parent == home() or (path.exists() and not path.is_file()):
        raise BadInput(f"Fusion will not write over {path}. Name an ordinary file outside the data folder.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.stem[:40]}.", suffix=".part") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        yield draft
        _sync(draft)
        draft.replace(path)
    _sync(path.parent)


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """An ordinary connection would fold the write-ahead log into the file as it closed."""
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=30, isolation_level=None))


def copy_database(source: Path, target: Path) -> None:
    """In one step, so the copy is of one moment and arrives whole or not at all. Writers to `source` do not wait."""
    with read_only(source) as reader, closing(sqlite3.connect(target, timeout=30)) as writer:
        reader.backup(writer)


def verify(path: Path, *, thorough: bool = False) -> None:
    """Raises SQLite's own error if the file is damaged. `thorough` also compares each index with its table."""
    with read_only(path) as connection:
        (verdict,) = connection.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(one_line(verdict.splitlines()[-1]))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""Going back to a backup."""

import sqlite3
from pathlib import Path

from fusion.errors import BadInput
from fusion.operations import replacing
from fusion.operations.replacing import Replaced
from fusion.store import files, schema
from fusion.store.backups import Reason


def restore(path: Path) -> Replaced:
    """A bare name may be one from the data folder's backups."""
    if not path.exists() and (files.backup_folder() / path).exists():
        path = files.backup_folder() / path
    _check(path)
    with replacing.staging() as staged:
        files.copy_database(path, staged)
        return replacing.install(staged, Reason.RESTORE, "board:restored", f"Restored from {path.resolve()}.")


def _check(path: Path) -> None:
    advice = "`fusion backup --list` shows the backups, and `fusion import` reads an export."
    if not path.is_file():
        raise BadInput(f"There is no file {path}. {advice}", "NO_FILE")
    try:
        with files.read_only(path) as connection:
            had = schema.applied(connection)
        schema.pending(had, path)
        files.verify(path, thorough=True)
    except sqlite3.Error as error:
        raise BadInput(f"{path} is damaged, or is not a backup: {error}. {advice}", "BAD_BACKUP") from error
    if not had:
        raise BadInput(f"{path} holds no board. {advice}", "BAD_BACKUP")

"""Making a board from an export: its rows go into the schema that they came from, which is then migrated."""

import sqlite3
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from peewee import DoesNotExist, JSONField

from fusion.errors import BadInput, FusionError, WrongState
from fusion.operations import export_file, replacing
from fusion.operations.export_file import Record, bad
from fusion.operations.replacing import Replaced
from fusion.repo import discovery
from fusion.store import files, schema, tables
from fusion.store.backups import Reason
from fusion.store.database import Row, db, open_database, sqlite, transaction
from fusion.store.projects import Project
from fusion.store.secrets import Secret
from fusion.tasks import workspaces
from fusion.tasks.models import Priority, Task
from fusion.text import counted, listed, one_line

_NUMERIC = ("INT", "REAL")


def load(path: Path, *, replace: bool = False, moved: Mapping[str, str] = {}) -> Replaced:
    """`moved` gives a project's new path, by its old path, name or id. This board's provider keys stay."""
    had = export_file.version(path)
    schema.pending(had, path)
    if sorted(had) != schema.known()[: len(had)]:
        raise bad('"schema" skips or repeats a migration')
    keys = _make_way(replace) if replacing.has_a_board() else []
    with replacing.staging() as staged:
        schema.migrate(sqlite, max(had))
        _fill(staged, path)
        schema.migrate(sqlite)
        with transaction():
            _check_json()
            _check_tasks()
            for key in keys:
                Secret.create(name=key.name, sealed=key.sealed)
            for old, new in moved.items():
                _move(old, new)
        files.verify(staged)
        return replacing.install(staged, Reason.IMPORT, "board:imported", f"Imported {path.resolve()}.")


def _make_way(replace: bool) -> list[Secret]:
    """Returns what the new board takes over."""
    open_database()
    if not replace and (count := Task.select().count()):
        message = f"This board has {counted(count, 'task')}. --replace backs it up and then replaces it."
        raise WrongState(message, "NOT_EMPTY")
    return list(Secret.select())


def _fill(staged: Path, path: Path) -> None:
    """On a connection of its own, where foreign keys are off, since tables may come in any order."""
    with closing(sqlite3.connect(staged)) as connection, connection, tables.without_triggers(connection):
        awaited = tables.exported(connection)
        for name, rows in export_file.tables(path):
            if name not in awaited:
                raise bad(f"The table {one_line(name, 60)} is unknown, or comes twice")
            _insert(connection, name, awaited.pop(name), rows)
        if awaited:
            raise bad(f"Tables are missing: {listed(list(awaited))}")
        if broken := connection.execute("PRAGMA foreign_key_check").fetchone():
            raise bad(f"A row of {broken[0]} refers to a {broken[2]} that is not in the file")


def _insert(connection: sqlite3.Connection, table: str, columns: dict[str, str], rows: Iterator[Record]) -> None:
    connection.execute(f'DELETE FROM "{table}"')  # A migration may have put rows there.
    statement = f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(columns))})'
    for number, row in enumerate(rows, 1):
        try:
            if odd := row.keys() ^ columns.keys():
                name = min(odd)
                raise ValueError(f"{name} is missing" if name in columns else f"{one_line(name, 60)} is not a column")
            connection.execute(statement, [_stored(name, kind, row[name]) for name, kind in columns.items()])
        except (ValueError, OverflowError, sqlite3.IntegrityError) as error:
            raise bad(f"In row {number} of {table}, {error}") from None


def _stored(column: str, kind: str, value: Any) -> Any:
    """SQLite would take any value for any column, and the board would fail on it later."""
    if value is None or not kind or kind == "JSON":
        return value
    is_numeric = any(word in kind for word in _NUMERIC)
    if is_numeric == isinstance(value, str) or ("INT" in kind and value % 1):
        wanted = "a whole number" if "INT" in kind else "a number" if is_numeric else "text"
        raise ValueError(f"{column} must be {wanted}, and is {one_line(repr(value), 40)}")
    return b64decode(value, validate=True) if kind == "BLOB" else value


def _check_json() -> None:
    for model in Row.__subclasses__():
        for field in model._meta.sorted_fields:
            table, column = field.model._meta.table_name, field.column_name
            query = f'SELECT 1 FROM "{table}" WHERE "{column}" IS NOT NULL AND NOT json_valid("{column}")'
            if isinstance(field, JSONField) and db.execute_sql(query).fetchone():
                raise bad(f"In a row of {table}, the text of {column} is not JSON")


def _check_tasks() -> None:
    """One task that cannot be placed would keep its whole board from being drawn."""
    for task in Task.select(Task.id, Task.workflow, Task.cursor, Task.priority).iterator():
        try:
            task.graph.node(task.cursor)
            Priority(task.priority)
        except (DoesNotExist, FusionError, LookupError, StopIteration, TypeError, ValueError):
            raise bad(f"The workflow, cursor or priority of {one_line(task.id, 40)} is unknown") from None


def _move(old: str, new: str) -> None:
    every = list(Project.select())
    named = [each for each in every if old.rstrip("/") in (each.home_path, each.name, str(each.id))]
    if len(named) != 1:
        paths = listed([each.home_path for each in every]) or "none"
        raise BadInput(f"{one_line(old, 300)} does not name one project of the export, which has {paths}.")
    if not named[0].is_workspace:
        found = discovery.discover(new)
    elif folder := workspaces.folder_of_one(new):
        found = discovery.Found(folder, named[0].umbrella_git_dir)
    else:
        raise BadInput(f"{named[0].name} is a workspace, and {one_line(new, 300)} is not a folder of repositories.")
    if any(each.path == str(found.root) for each in every if each != named[0]):
        raise BadInput(f"{found.root} is already the path of another project. Give each its own.")
    Project.update(home_path=str(found.root), home_git_dir=str(found.git_dir), home="").where(
        Project.id == named[0].id
    ).execute()

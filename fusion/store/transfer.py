"""A whole board from a SQLite file to PostgreSQL, and back. Backups and exports of either are made from such a file."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import psycopg
from peewee import SqliteDatabase

from fusion.errors import FusionError
from fusion.store import files, joining, schema, tables
from fusion.store.postgres import Postgres, without_nul
from fusion.text import one_line

_THE_DATABASES_OWN = ("cluster", "node")


def into(database: Postgres, source: Path) -> dict[str, int]:
    """Replaces all rows, reads them back and compares them. Returns each table's count.

    The caller holds the transaction, and both have had every migration.
    """
    connection, counts = database.connection(), {}
    with files.read_only(source) as file:
        file.execute("BEGIN")
        known = _tables(file)
        try:
            connection.execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
            connection.execute(f"TRUNCATE task_words, {_quoted(known)}")
            for name, columns in known.items():
                select = f'SELECT {_quoted(columns)} FROM "{name}"'
                with connection.cursor().copy(f'COPY "{name}" ({_quoted(columns)}) FROM STDIN') as copy:
                    sent = _summed(file.execute(select), copy.write_row)
                if sent != _summed(_streamed(connection, name, columns)):
                    raise FusionError(f"The table {name} did not arrive as it was sent. Nothing was copied.")
                if columns.get("id") == "INTEGER":
                    sequence = f"""pg_get_serial_sequence('"{name}"', 'id')"""
                    connection.execute(f'SELECT setval({sequence}, COALESCE(MAX(id), 0) + 1, false) FROM "{name}"')
                counts[name] = sent[0]
            connection.execute(f"ANALYZE task_words, {_quoted(known)}")
        except psycopg.Error as error:
            raise FusionError(f"Nothing was copied. PostgreSQL said: {one_line(str(error), 300)}") from error
    return counts


def out_of(database: Postgres, target: Path) -> None:
    """Fills an empty file, as of one moment. Writers do not wait."""
    try:
        with database.new_connection() as connection:
            connection.execute("SET idle_in_transaction_session_timeout = '5min'")
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            with closing(SqliteDatabase(str(target))) as empty:
                schema.migrate(empty, max(joining.applied(database)))
            with closing(sqlite3.connect(target)) as file, file, tables.without_triggers(file):
                for name, columns in _tables(file).items():
                    rows = _streamed(connection, name, columns)
                    file.execute(f'DELETE FROM "{name}"')
                    file.executemany(f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(columns))})', rows)
    except psycopg.Error as error:
        raise FusionError(f"Cannot read {database.place}: {one_line(str(error), 300)}", "BACKUP_FAILED") from error


def _tables(file: sqlite3.Connection) -> dict[str, dict[str, str]]:
    """Each comes after those that it refers to."""
    known = {name: each for name, each in tables.stored(file).items() if name not in _THE_DATABASES_OWN}
    parents = 'SELECT "table" FROM pragma_foreign_key_list(?)'
    needs = {name: {parent for (parent,) in file.execute(parents, [name])} - {name} for name in known}
    return {name: known[name] for name in TopologicalSorter(needs).static_order()}


def _streamed(connection: "psycopg.Connection[Any]", table: str, columns: dict[str, str]) -> Iterator[Sequence[Any]]:
    with connection.cursor(name="transfer") as cursor:
        cursor.itersize = 1 if "BLOB" in columns.values() else 2000
        yield from cursor.execute(f'SELECT {_quoted(columns)} FROM "{table}"')


def _summed(rows: Iterable[Sequence[Any]], also: Any = lambda row: None) -> tuple[int, int]:
    """The count, and a sum of hashes, which the rows' order does not change."""
    count = total = 0
    for row in rows:
        also(row)
        count, total = count + 1, total + int.from_bytes(hashlib.sha256(b"\0".join(map(_plain, row))).digest())
    return count, total


def _plain(value: object) -> bytes:
    """SQLite has numbers where PostgreSQL has booleans, and where it has the text of JSON."""
    if isinstance(value, bytes) or value is None:
        return b"\1" if value is None else value
    return without_nul(str(int(value) if isinstance(value, bool) else value)).encode()


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)

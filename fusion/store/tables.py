"""What a database holds, as it says itself, so that export and import need no list of tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from fusion.store import schema

SECRETS = "secret"


def exported(connection: sqlite3.Connection) -> dict[str, dict[str, str]]:
    return {name: columns for name, columns in stored(connection).items() if name != SECRETS}


def stored(connection: sqlite3.Connection) -> dict[str, dict[str, str]]:
    """Each table's columns with their declared types. What can be built again is left out."""
    derived = ("sqlite_", *(f"{name}_" for name in _search_indexes(connection)))
    found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 ORDER BY name")
    return {
        name: dict(connection.execute("SELECT name, upper(type) FROM pragma_table_info(?)", [name]))
        for (name,) in found.fetchall()
        if name != schema.HISTORY and not name.startswith(derived)
    }


@contextmanager
def without_triggers(connection: sqlite3.Connection) -> Iterator[None]:
    """For loading rows that already hold the triggers' effects. The search indexes are built afterwards."""
    triggers = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    for name, _ in triggers:
        connection.execute(f'DROP TRIGGER "{name}"')
    yield
    for _, statement in triggers:
        connection.execute(statement)
    for name in _search_indexes(connection):
        connection.execute(f"""INSERT INTO "{name}" ("{name}") VALUES ('rebuild')""")


def _search_indexes(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"
    return [name for (name,) in connection.execute(query)]

"""What a conversation with an ACP agent needs."""

from typing import Any

from peewee import BigIntegerField, Database, DoubleField, TextField


def up(migrator: Any, db: Database) -> None:
    columns = {
        "session": TextField(default=""),
        "unsent": TextField(default=""),
        "wish": TextField(default=""),
        "session_dollars": DoubleField(default=0),
        "context_tokens": BigIntegerField(default=0),
    }
    for name, column in columns.items():
        migrator.add_column("conversation", name, column).run()

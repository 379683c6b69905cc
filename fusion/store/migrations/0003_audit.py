"""Indexes for the audit trail's filters."""

from typing import Any

from peewee import Database

INDEXES = (("subject", "area", "id"), ("actor",), ("phase",), ("area", "id", "actor", "phase", "project_id"))


def up(migrator: Any, db: Database) -> None:
    for columns in INDEXES:
        migrator.add_index("event", columns).run()

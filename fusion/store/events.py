"""What happened, in order. An event commits in the same transaction as the change it tells of."""

import time
from typing import Any

from peewee import AutoField, CharField, DoubleField, IntegerField, JSONField, TextField

from fusion.store.changes import Change, announce
from fusion.store.database import Row


class Event(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    project_id = IntegerField(null=True)
    subject = CharField()
    kind = CharField()
    data = JSONField()
    text = TextField()

    class Meta:
        indexes = ((("subject", "id"), False),)


def record(kind: str, text: str, project_id: int | None, subject: str = "", **data: Any) -> None:
    Event.insert(kind=kind, text=text, project_id=project_id, subject=subject, data=data).execute()
    announce(Change(project_id, subject))


def about(subject: str, *, kind: str | None = None, after: int = 0, limit: int | None = None) -> list[Event]:
    query = Event.select().where(Event.subject == subject, Event.id > after).order_by(Event.id).limit(limit)
    return list(query.where(Event.kind == kind) if kind else query)


def latest(subject: str, limit: int, before: int | None = None) -> list[Event]:
    """Newest first."""
    query = Event.select().where(Event.subject == subject).order_by(Event.id.desc()).limit(limit)
    return list(query.where(Event.id < before) if before else query)

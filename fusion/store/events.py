"""What happened, in order: the timeline and the audit trail.

An event about the database commits in the same transaction as the change it tells of. One about git or a file is
written just after the change.
"""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from peewee import AutoField, CharField, DoubleField, IntegerField, JSONField, ModelSelect, TextField, fn

from fusion.store.changes import Change, announce
from fusion.store.database import Row, transaction
from fusion.store.prepared import Prepared


class Area(StrEnum):
    DATABASE = "database"
    GIT = "git"
    FILE = "file"
    PROCESS = "process"


class Event(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    project_id = IntegerField(null=True, index=True)
    subject = CharField()
    area = CharField()
    kind = CharField()
    actor = CharField()  # "user", "engine", or an agent's role.
    run = CharField(null=True, index=True)  # The attempt.
    phase = CharField(null=True)  # The workflow's node, or the kind of job.
    data = JSONField()
    text = TextField()

    class Meta:
        indexes = (
            (("subject", "id"), False),
            (("subject", "area", "id"), False),  # Or a timeline would be looked for by its area.
            (("actor",), False),
            (("phase",), False),
            (("kind", "id"), False),
            (("area", "id", "actor", "phase", "project_id"), False),  # An area is large, so the rest are at hand.
        )


@dataclass(frozen=True)
class Origin:
    actor: str = "user"
    run: str | None = None
    phase: str | None = None
    project_id: int | None = None
    subject: str = ""


_USER = Origin()
_origin: ContextVar[Origin] = ContextVar("origin", default=_USER)


@contextmanager
def acting(**origin: Any) -> Iterator[None]:
    """Set some of the fields of Origin for the events that this thread records inside the block."""
    token = _origin.set(replace(_origin.get(), **origin))
    try:
        yield
    finally:
        _origin.reset(token)


def record(kind: str, text: str, project_id: int | None, subject: str = "", **data: Any) -> None:
    _insert(Area.DATABASE, kind, text, replace(_origin.get(), project_id=project_id, subject=subject), data)
    announce(Change(project_id, subject))


def audit(area: Area, what: str, text: str, **data: Any) -> None:
    """A change outside the database, on behalf of whoever is acting."""
    with transaction():
        _insert(area, f"{area}:{what}", text.encode(errors="replace").decode(), _origin.get(), data)
        announce(Change(_origin.get().project_id, _origin.get().subject, chatter=True))


def about(subject: str, *, kind: str | None = None, after: int = 0, limit: int | None = None) -> list[Event]:
    query = _timeline(subject).where(Event.id > after).order_by(Event.id).limit(limit)
    return list(query.where(Event.kind == kind) if kind else query)


def latest(subject: str, limit: int, before: int | None = None) -> list[Event]:
    """Newest first."""
    query = _timeline(subject).order_by(Event.id.desc()).limit(limit)
    return list(query.where(Event.id < before) if before else query)


def since(position: int, kinds: Collection[str] = ()) -> "ModelSelect[Event]":
    """Those after an id, about any subject. With no `kinds`, of any kind."""
    query = Event.select().where(Event.id > position)
    return query.where(Event.kind.in_(list(kinds))) if kinds else query


def last_id(kinds: Collection[str] = ()) -> int:
    return int(since(0, kinds).select(fn.MAX(Event.id)).scalar() or 0)


def _timeline(subject: str) -> "ModelSelect[Event]":
    return Event.select().where(Event.subject == subject, Event.area == Area.DATABASE)


def _insert(area: Area, kind: str, text: str, origin: Origin, data: dict[str, Any]) -> None:
    _INSERT.run(time.time(), area, kind, text, json.dumps(data, separators=(",", ":")), *vars(origin).values())


_COLUMNS = (Event.at, Event.area, Event.kind, Event.text, Event.data, *(getattr(Event, name) for name in vars(_USER)))
_INSERT = Prepared(lambda *row: Event.insert_many([row], _COLUMNS))

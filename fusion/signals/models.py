"""What is stored of senders, their deliveries and their incidents."""

import time
from enum import StrEnum

from peewee import (
    AutoField,
    BigIntegerField,
    BlobField,
    CharField,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    TextField,
)

from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Task


class Outcome(StrEnum):
    CREATED = "created"
    JOINED = "joined"
    RESOLVED = "resolved"
    HELD = "held"
    HANDLED = "handled"
    IGNORED = "ignored"
    MALFORMED = "malformed"
    FAILED = "failed"


class Trust(Row):
    """A source whose tasks start without a person."""

    project = ForeignKeyField(Project, index=False)
    provider = CharField()

    class Meta:
        table_name = "signal_trust"
        indexes = ((("project", "provider"), True),)


class Receipt(Row):
    """That a delivery has acted. It outlives the delivery, so that a late copy still does nothing."""

    digest = CharField(primary_key=True)
    task_id = CharField(null=True)

    class Meta:
        table_name = "signal_receipt"


class Delivery(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    provider = CharField()
    receipt = CharField(default="", index=True)
    incident = CharField(default="", index=True)
    received_at = DoubleField(default=time.time)
    replayed_at = DoubleField(null=True)
    copies = IntegerField(default=1)
    size = IntegerField()
    outcome = CharField()
    task_id = CharField(null=True)
    event = TextField()  # As the sender's header names it.
    title = TextField(default="")
    result = TextField(default="")
    body = BlobField()  # Last, where SQLite need not read past it.

    class Meta:
        table_name = "signal_delivery"
        indexes = ((("project", "provider", "id"), False), (("outcome", "project"), False))


class Incident(Row):
    """One for each task. An incident that comes back after its task has finished gets another, with the same key."""

    id = AutoField()
    key = CharField(index=True)
    task = ForeignKeyField(Task, unique=True)
    task_id: str
    times = IntegerField(default=1)
    fired_at = DoubleField(default=time.time)
    resolved_at = DoubleField(null=True)
    level = IntegerField()  # Of the highest priority that its alerts have asked for.
    run = BigIntegerField()

    class Meta:
        table_name = "signal_incident"

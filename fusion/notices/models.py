"""Where notices go, and what became of the last ones."""

import time
from enum import StrEnum

from peewee import BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, JSONField, TextField

from fusion.store.database import Row
from fusion.store.projects import Project

NOTICES = "notices"  # The subject of their events.


class Kind(StrEnum):
    MESSAGE = "message"  # For people, through Apprise.
    WEBHOOK = "webhook"


class State(StrEnum):
    SENT = "sent"
    RETRYING = "retrying"
    FAILED = "failed"


class Receiver(Row):
    id = CharField(primary_key=True)
    name = TextField()
    kind = CharField()
    service = TextField()  # Such as "Slack".
    masked = TextField()  # The address itself is a secret.
    project = ForeignKeyField(Project, null=True)  # None: all of them.
    project_id: int | None
    events = JSONField()  # Topics of the catalogue, and for a webhook also exact kinds.
    paused = BooleanField(default=False)
    created_at = DoubleField(default=time.time)
    problem = TextField(default="")  # Why the last try failed.
    failing_since = DoubleField(null=True)  # Set once the problem needs a person.

    @property
    def address_name(self) -> str:
        return f"notice:{self.id}:address"

    @property
    def secret_name(self) -> str:
        return f"notice:{self.id}:secret"


class NoticeDelivery(Row):
    id = CharField(primary_key=True)
    receiver = ForeignKeyField(Receiver, on_delete="CASCADE")
    receiver_id: str
    event_ids = JSONField()  # Empty for a test.
    summary = TextField()
    state = CharField()
    tries = IntegerField()
    problem = TextField()
    at = DoubleField()  # Of the last try.

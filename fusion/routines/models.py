"""What is stored of routines and their runs."""

import time
from enum import StrEnum
from secrets import token_hex

from peewee import (
    AutoField,
    BlobField,
    BooleanField,
    CharField,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.cron import Cron
from fusion.store.database import Row
from fusion.store.projects import Project

RUN_SUBJECT = "routine-run-"


class Trigger(StrEnum):
    CRON = "cron"
    WEBHOOK = "webhook"
    MANUAL = "manual"


class Overlap(StrEnum):
    SKIP = "skip"
    QUEUE = "queue"
    REPLACE = "replace"
    ALLOW = "allow"


class MissedRuns(StrEnum):
    SKIP = "skip"
    CATCH_UP = "catch-up"


class Progress(StrEnum):
    """Of a run, or of one of its steps."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


UNFINISHED = (Progress.QUEUED, Progress.RUNNING)


class Routine(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    name = TextField()
    trigger = CharField()
    expression = TextField(default="")
    timezone = CharField(default="")
    # Not its id, since an import keeps the old board's secrets and gives their ids to other routines.
    secret_name = CharField(default=lambda: f"routine-{token_hex(12)}")
    overlap = CharField()
    missed_runs = CharField()
    enabled = BooleanField()
    trusted = BooleanField()
    deleted = BooleanField(default=False)
    failed_run_id = IntegerField(null=True, index=True)  # Set while it is in the inbox.
    steps = JSONField()

    @property
    def subject(self) -> str:
        return f"routine-{self.id}"

    @property
    def cron(self) -> Cron | None:
        return Cron(self.expression, self.timezone) if self.trigger == Trigger.CRON else None

    @property
    def in_words(self) -> str:
        if self.cron:
            return self.cron.in_words
        return "On a webhook" if self.trigger == Trigger.WEBHOOK else "Only when asked"

    @property
    def webhook_path(self) -> str:
        return f"/api/routines/{self.id}/webhook"


class RoutineRun(Row):
    id = AutoField()
    routine = ForeignKeyField(Routine)
    routine_id: int
    trigger = CharField()
    status = CharField()
    has_turn = BooleanField(default=False)  # From its first step until its processes and checkout are gone.
    times = IntegerField(default=1)  # Runs that are skipped one after another for one reason share a row.
    created_at = DoubleField(default=time.time)
    scheduled_for = DoubleField(null=True)
    started_at = DoubleField(null=True)
    ended_at = DoubleField(null=True)
    commit = CharField(null=True)  # What its commands work on.
    node = CharField(default="")  # In a cluster, where its checkout is.
    reason = TextField(default="")
    payload = BlobField(default=b"")

    @property
    def subject(self) -> str:
        return f"{RUN_SUBJECT}{self.id}"

    @property
    def path(self) -> str:
        return f"/routines/{self.routine_id}/runs/{self.id}"

    @property
    def is_untrusted(self) -> bool:
        return bool(self.payload) and not self.routine.trusted

    @property
    def payload_text(self) -> str:
        return bytes(self.payload).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def steps(self) -> list["RoutineStep"]:
        return list(RoutineStep.select().where(RoutineStep.run == self).order_by(RoutineStep.number))


class RoutineStep(Row):
    """One step of one run."""

    id = AutoField()
    run = ForeignKeyField(RoutineRun, on_delete="CASCADE")
    number = IntegerField()  # From 1.
    status = CharField(default=Progress.QUEUED)
    launched = BooleanField(default=False)  # It has begun something that must not happen twice.
    started_at = DoubleField(null=True)
    ended_at = DoubleField(null=True)
    task_id = CharField(null=True)
    definition = JSONField()  # As it was when the run was triggered.
    reason = TextField(default="")
    output = TextField(default="")


class RoutineDelivery(Row):
    """An id that a sender gave. It outlasts its run."""

    id = AutoField()
    routine = ForeignKeyField(Routine)
    digest = CharField()
    run_id = IntegerField()

    class Meta:
        indexes = ((("routine", "digest"), True),)


LISTED_FIELDS = [field for field in RoutineRun._meta.sorted_fields if field is not RoutineRun.payload]

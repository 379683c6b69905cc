"""What is stored of research. A run's log is in the board's event table, under its subject."""

import json
import time
from enum import StrEnum
from functools import partial

from peewee import AutoField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, JSONField, TextField

from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.text import one_line

SUBJECT = "research-"
MOST_ATTEMPTS = 3


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    CANCELLING = "cancelling"
    RETRY_WAITING = "retry_waiting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    RETRY_EXHAUSTED = "retry_exhausted"


WAITING = (RunStatus.QUEUED, RunStatus.RETRY_WAITING)
UNDER_WAY = (*WAITING, RunStatus.RUNNING)
UNFINISHED = (*UNDER_WAY, RunStatus.CANCELLING)
FAILURES = (RunStatus.FAILED, RunStatus.TIMED_OUT)


class Phase(StrEnum):
    PLANNING = "planning"
    SEARCHING = "searching"
    FETCHING = "fetching"
    SYNTHESIZING = "synthesizing"
    FINALIZING = "finalizing"


class SourceStatus(StrEnum):
    PENDING = "pending"
    FETCHED = "fetched"
    FAILED = "failed"


class ExportFormat(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"
    PDF = "pdf"


class ResearchRun(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    status = CharField()
    phase = CharField(null=True)
    round = IntegerField(default=1)
    seconds = DoubleField(default=0)  # Spent working, across restarts.
    attempt = IntegerField(default=1)
    retry_of = IntegerField(null=True, index=True)  # The first attempt.
    refused = BooleanField(default=False)  # It failed in a way that trying again cannot mend.
    deleted = BooleanField(default=False)
    asked_by = CharField(null=True, index=True)  # The task whose agent started it.
    created_at = DoubleField(default=time.time)
    ended_at = DoubleField(null=True)
    providers = JSONField()
    tags = JSONField(default=list, dumps=partial(json.dumps, ensure_ascii=False))  # Searches read them as text.
    searches = JSONField(default=list)  # This round's queries.
    reason = TextField(default="")
    query = TextField()
    summary = TextField(default="")
    findings = JSONField(default=list)

    @property
    def subject(self) -> str:
        return f"{SUBJECT}{self.id}"

    @property
    def path(self) -> str:
        return f"/research/{self.id}"

    @property
    def headline(self) -> str:
        return one_line(self.query)

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def retryable(self) -> bool:
        return self.status in FAILURES and not self.refused and self.attempt < MOST_ATTEMPTS


class ResearchSource(Row):
    id = AutoField()
    run = ForeignKeyField(ResearchRun, index=False)
    number = IntegerField()  # What citations call it.
    provider = CharField()
    private = BooleanField()  # Its text is not public, so nothing that a model writes after reading it may be sent out.
    status = CharField()
    size = IntegerField(default=0)  # In characters.
    url = TextField()
    title = TextField()
    error = TextField(default="")
    text = TextField(default="")

    class Meta:
        indexes = ((("run", "number"), True),)


class ResearchExport(Row):
    id = AutoField()
    run = ForeignKeyField(ResearchRun)
    run_id: int
    format = CharField()
    created_at = DoubleField(default=time.time)
    content = TextField()  # A PDF is in base64.

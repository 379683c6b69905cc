"""An insight, and a run that looks for them."""

import time
from enum import StrEnum

from peewee import AutoField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, JSONField, TextField

from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import counted

SUBJECT = "insights-"


class Category(StrEnum):
    RELIABILITY = "reliability"
    SECURITY = "security"
    PERFORMANCE = "performance"
    ARCHITECTURE = "architecture"
    TESTING = "testing"
    DOCUMENTATION = "documentation"
    WORKFLOW = "workflow"
    COST = "cost"
    PRODUCT = "product"


class Impact(StrEnum):
    """Each is also the priority of the task that it becomes."""

    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class InsightStatus(StrEnum):
    NEW = "new"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    ARCHIVED = "archived"


class RunOutcome(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"


OPEN = (InsightStatus.NEW, InsightStatus.CONFIRMED)


class Insight(Row):
    id = AutoField()
    project = ForeignKeyField(Project, index=False)
    project_id: int
    status = CharField(default=InsightStatus.NEW)
    category = CharField()
    impact = CharField()
    task = ForeignKeyField(Task, null=True)  # That it became.
    task_id: str | None
    times_found = IntegerField(default=0)
    first_found_at = DoubleField(default=time.time)
    last_found_at = DoubleField(default=time.time)
    fingerprints = JSONField(default=list)  # Of the titles that it has had.
    files = JSONField(default=list)  # This and the next two are its evidence.
    tasks = JSONField(default=list)
    quotes = JSONField(default=list)
    title = TextField()
    suggestion = TextField()
    detail = TextField()

    class Meta:
        indexes = ((("project", "status", "category"), False),)

    @property
    def path(self) -> str:
        return f"/insights/{self.id}"

    @property
    def places(self) -> list[str]:
        return [f"{each['path']}:{each['line']}" if each["line"] else each["path"] for each in self.files]


class InsightRun(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    project_id: int
    scheduled = BooleanField(default=False)
    outcome = CharField(null=True, index=True)  # None while it is queued, running or failed.
    started_at = DoubleField(default=time.time)
    ended_at = DoubleField(null=True)
    basis = CharField(default="")  # A hash of what it was given to read.
    added = JSONField(default=list)
    repeated = JSONField(default=list)
    dropped = IntegerField(default=0)
    focus = TextField(default="")
    summary = TextField(default="")

    @property
    def subject(self) -> str:
        return f"{SUBJECT}{self.id}"

    @property
    def path(self) -> str:
        return f"/insights/runs/{self.id}"

    @property
    def result(self) -> str:
        if self.outcome != RunOutcome.DONE:
            return ""
        said = [
            f"Found {counted(len(self.added), 'new insight')}." if self.added else "Found nothing new.",
            self.repeated and f"Saw {counted(len(self.repeated), 'known one')} again.",
            self.dropped and f"Dropped {self.dropped} for lack of evidence.",
        ]
        return " ".join(str(each) for each in said if each)

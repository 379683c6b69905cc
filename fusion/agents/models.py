"""An agent, its heartbeats, its mail, and what it has asked to do."""

import time
from enum import StrEnum
from typing import Any, TypeVar

from peewee import (
    AutoField,
    BigIntegerField,
    BooleanField,
    CharField,
    CompositeKey,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    Query,
    TextField,
)

from fusion.errors import NotFound, WrongState
from fusion.harness import spending
from fusion.store import events
from fusion.store.database import Row, db
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import one_line

USER = "user"  # The address of the person. No agent has it as a slug.

Stored = TypeVar("Stored", bound=Row)


class Period(StrEnum):
    DAY = "day"
    MONTH = "month"


class Trigger(StrEnum):
    TIMER = "timer"
    ASSIGNMENT = "assignment"
    MESSAGE = "message"
    ROUTINE = "routine"
    REQUEST = "request"
    APPROVAL = "approval"


class Verdict(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    LAPSED = "lapsed"


class Agent(Row):
    id = AutoField()
    project = ForeignKeyField(Project, index=False)
    project_id: int
    slug = CharField()  # It never changes, since workflows, tasks and mail name it.
    name = TextField()
    title = TextField()
    icon = CharField()
    role = CharField()
    manager_id = IntegerField(null=True)
    model = CharField()
    schedule = CharField()  # A cron expression. Empty: no timer.
    budget_dollars = DoubleField()
    budget_tokens = BigIntegerField()
    budget_period = CharField()
    paused = BooleanField()
    deleted = BooleanField(default=False)
    run_id = IntegerField(null=True, index=True)  # The heartbeat that is queued, running or failed.
    looked_at = DoubleField(default=time.time)  # It has been told what had become of its tasks by then.
    created_at = DoubleField(default=time.time)
    permissions = JSONField()
    skills = JSONField()
    soul = TextField()
    instructions = TextField()

    class Meta:
        indexes = ((("project", "slug"), True),)

    @property
    def subject(self) -> str:
        return f"agent-{self.id}"

    @property
    def path(self) -> str:
        return f"/agents/{self.id}"

    @property
    def run_subject(self) -> str:
        return subject_of_run(self.run_id) if self.run_id else ""

    @property
    def is_active(self) -> bool:
        return not (self.paused or self.deleted)

    def require_unpaused(self) -> None:
        if self.paused:
            raise WrongState(f"{self.name} is paused. Resume it first.", "AGENT_PAUSED")

    def record(self, what: str, text: str, **data: object) -> None:
        events.record(f"agent:{what}", text, self.project_id, self.subject, **data)


class AgentSpend(Row):
    payer = CharField()  # The agent's subject.
    day = CharField()
    calls = IntegerField()
    unpriced_calls = IntegerField()
    dollars = DoubleField()
    tokens = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("payer", "day")

    @property
    def known_dollars(self) -> float | None:
        return spending.known_cost(self.dollars, self.calls, self.unpriced_calls)


class Chain(Row):
    """All that follows from one thing that a person or a routine did."""

    id = AutoField()
    steps_left = IntegerField()
    is_told = BooleanField(default=False)  # The user has been told that it ran out.
    cause = TextField()


class Heartbeat(Row):
    id = AutoField()
    agent = ForeignKeyField(Agent)
    agent_id: int
    trigger = CharField()
    chain_id = IntegerField(null=True)
    deeds = IntegerField(default=0)
    cancelled = BooleanField(default=False)
    created_at = DoubleField(default=time.time)
    started_at = DoubleField(null=True)
    ended_at = DoubleField(null=True)
    summary = TextField(default="")
    news = JSONField(default=list)  # The ids of the tasks that had ended or failed since the one before.

    @property
    def subject(self) -> str:
        return subject_of_run(self.id)

    @property
    def path(self) -> str:
        return f"/agents/{self.agent_id}/runs/{self.id}"


class Mail(Row):
    id = AutoField()
    project_id = IntegerField(index=True)
    sender = CharField()  # A slug, USER, or words such as "the routine “Nightly”", which have a space or a capital.
    recipient = CharField()  # A slug, or USER.
    thread_id = IntegerField(null=True, index=True)  # The first mail of its thread, which may be itself.
    trigger = CharField()  # Empty if it is no reason to wake.
    chain_id = IntegerField(null=True)
    sent_in = IntegerField(null=True, index=True)  # This and the next are heartbeats.
    read_in = IntegerField(null=True, index=True)
    unread = BooleanField(default=True)
    sent_at = DoubleField(default=time.time)
    text = TextField()

    class Meta:
        indexes = (
            (("unread", "recipient", "project_id"), False),
            (("project_id", "recipient"), False),
            (("project_id", "sender"), False),
        )

    @property
    def path(self) -> str:
        return f"/mail/{self.thread_id}"


class Assignment(Row):
    """How a task came to its assignee, whom the task itself names."""

    task = ForeignKeyField(Task, primary_key=True)
    task_id: str
    delegator_id = IntegerField(null=True, index=True)
    chain_id = IntegerField()
    checked_out_at = DoubleField(null=True)


class Approval(Row):
    id = AutoField()
    agent = ForeignKeyField(Agent)
    agent_id: int
    verdict = CharField(default=Verdict.PENDING, index=True)
    task_id = CharField(null=True, index=True)  # The task that has stopped for it, unless a heartbeat asked.
    visit = IntegerField(default=0)
    chain_id = IntegerField(null=True)
    is_spent = BooleanField(default=False)  # The call has begun, or the agent has been told that it will not.
    asked_at = DoubleField(default=time.time)
    decided_at = DoubleField(null=True)
    wants_to = CharField()  # Such as "run commands".
    tool = CharField()
    digest = CharField()
    note = TextField(default="")
    result = TextField(default="")
    arguments = TextField()  # As JSON.

    @property
    def wish(self) -> str:
        """As its task's context names it."""
        return f"approval {self.id}"

    @property
    def path(self) -> str:
        return f"/mail/approvals/{self.id}"


def rows(query: Query) -> list[Any]:
    """As the database gives them, which spares making a model of each."""
    return list(db.execute(query))


def subject_of_run(run_id: int) -> str:
    return f"heartbeat-{run_id}"


def named(project_id: int, slug: str) -> Agent | None:
    """Even one that has been deleted."""
    return Agent.get_or_none(Agent.project == project_id, Agent.slug == slug)


def find(wanted: int | str, project: Project | None = None, *, deleted_too: bool = False) -> Agent:
    """By its id, or by its slug in a project."""
    text = str(wanted).strip().lower()
    if text.isascii() and text.isdigit():
        agent = Agent.with_id(int(text)) if len(text) < 19 else None
    else:
        agent = named(project.id, text) if project else None
    if not agent or (project and agent.project_id != project.id):
        raise NotFound(f"There is no agent {one_line(str(wanted), 70)}{' in this project' * bool(project)}.", _NO_AGENT)
    if agent.deleted and not deleted_too:
        raise NotFound(f"{agent.name} has been deleted. Restore it to get it back.", _NO_AGENT)
    return agent


def numbered(model: type[Stored], number: int) -> Stored:
    if not (found := model.with_id(number) if 0 < number < 2**63 else None):
        raise NotFound(f"There is no {model.__name__.lower()} {number}.", f"{model.__name__.upper()}_NOT_FOUND")
    return found


_NO_AGENT = "AGENT_NOT_FOUND"

"""What is known about a task's work: checkpoints, reviews, and commands that the engine itself ran."""

import hashlib
import time
from dataclasses import dataclass
from enum import StrEnum

from peewee import AutoField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, JSONField, TextField

from fusion.store import events
from fusion.store.database import Row
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.tasks.models import Task


class Review(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    task = ForeignKeyField(Task, index=False)
    visit = IntegerField()
    commit = CharField(null=True)  # None for a review of the plan.
    label = CharField(default="")  # Empty for the usual reviews of the plan and of the whole change.
    verdict = CharField()
    notes = TextField()
    by_repository = JSONField(default=dict)  # In a workspace: the verdict on each that the work touches.

    class Meta:
        indexes = ((("task", "visit"), True),)


class Purpose(StrEnum):
    SETUP = "setup"
    HOOKS = "hooks"
    TEST = "test"
    SCRIPT = "script"  # A workflow's own.
    TARGET = "target"  # The tests, on the target branch with no task's work in it.
    OLD_CODE = "old-code"  # The task's tests, without the rest of its work.
    NEW_CODE = "new-code"  # The same tests with it. The command may be a narrower one.
    BROWSER = "browser"


class Check(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    task = ForeignKeyField(Task)
    purpose = CharField()
    tree = CharField(index=True)
    clean = BooleanField()  # In the landing checkout, and not in the task's worktree.
    recipe = CharField()
    together_with = JSONField()  # The other tasks whose work was in the tree.
    passed = BooleanField()
    ending = CharField()
    seconds = DoubleField()
    command = TextField()
    output = TextField()


CHECKPOINT = "task:checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    commit: str
    base: str | None
    at: float
    label: str


def checkpoints(task: Task) -> list[Checkpoint]:
    """Newest first. Those that a rewind or a rethink has left behind are still here."""
    firsts: dict[str, Checkpoint] = {}
    for event in events.about(task.id, kind=CHECKPOINT):
        firsts.setdefault(
            event.data["commit"], Checkpoint(event.data["commit"], event.data["base"], event.at, event.text)
        )
    return list(reversed(firsts.values()))


def changed_at(task: Task) -> float:
    """When its work last changed."""
    changes = Event.select(Event.at).where(Event.subject == task.id, Event.kind.in_((CHECKPOINT, "task:rewound")))
    return float(changes.order_by(Event.id.desc()).scalar() or 0)


def reviews(task: Task) -> list[Review]:
    """Newest first."""
    return list(Review.select().where(Review.task == task).order_by(Review.id.desc()))


def checks(task: Task, limit: int = 30) -> list[Check]:
    """Newest first."""
    return list(Check.select().where(Check.task == task).order_by(Check.id.desc()).limit(limit))


def recipe(settings: Settings) -> str:
    """Names the settings that a result depends on, besides the tree."""
    used = (settings.test_command, settings.setup_command, settings.copy_files, settings.allow_network)
    return hashlib.sha256(repr((used, settings.pass_env, settings.readable_paths)).encode()).hexdigest()[:16]


def latest_clean(project: Project, tree: str, recipe: str) -> Check | None:
    """The last word on a tree in the clean checkout. A set-up that passed says nothing yet."""
    same = Check.select().join(Task).where(Check.tree == tree, Check.recipe == recipe, Task.project + 0 == project.id)
    failed_setup = (Check.purpose == Purpose.SETUP) & ~Check.passed
    decisive = same.where(Check.clean, Check.purpose.in_((Purpose.TEST, Purpose.TARGET)) | failed_setup)
    return decisive.order_by(Check.id.desc()).get_or_none()

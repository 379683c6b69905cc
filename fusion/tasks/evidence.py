"""What is known about a task's work: reviews, and commands that the engine itself ran."""

import time
from enum import StrEnum

from peewee import AutoField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField, TextField

from fusion.store.database import Row
from fusion.tasks.models import Task


class Review(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    task = ForeignKeyField(Task, index=False)
    visit = IntegerField()
    commit = CharField(null=True)  # None for a review of the plan.
    verdict = CharField()
    notes = TextField()

    class Meta:
        indexes = ((("task", "visit"), True),)


class Purpose(StrEnum):
    SETUP = "setup"
    TEST = "test"


class Check(Row):
    id = AutoField()
    at = DoubleField(default=time.time)
    task = ForeignKeyField(Task)
    purpose = CharField()
    tree = CharField(index=True)
    clean = BooleanField()  # In the landing checkout, and not in the task's worktree.
    passed = BooleanField()
    ending = CharField()
    seconds = DoubleField()
    command = TextField()
    output = TextField()


def reviews(task: Task) -> list[Review]:
    """Newest first."""
    return list(Review.select().where(Review.task == task).order_by(Review.id.desc()))


def checks(task: Task, limit: int = 30) -> list[Check]:
    """Newest first."""
    return list(Check.select().where(Check.task == task).order_by(Check.id.desc()).limit(limit))


def passed_clean(task: Task, tree: str, command: str) -> bool:
    same = Check.select().where(Check.task == task, Check.tree == tree, Check.command == command)
    return same.where(Check.purpose == Purpose.TEST, Check.clean, Check.passed).exists()

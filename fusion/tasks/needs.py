"""All that waits for a person, in every project. Tasks are one source of it, and features add their own."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any

from peewee import SQL, ModelSelect, fn

from fusion.store import projects, settings
from fusion.store.prepared import Prepared
from fusion.tasks import board
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Ask

Task.add_index(Task.ask)
Task.add_index(Task.filed_by)


class Kind(StrEnum):
    QUESTION = "question"
    APPROVAL = "approval"
    REVIEW = "review"
    FAILURE = "failure"
    MESSAGE = "message"


@dataclass(frozen=True)
class Need:
    source: str
    id: str
    project_id: int | None
    kind: Kind
    headline: str
    reason: str
    since: float
    path: str
    """The page that tells all about it."""
    about: Any
    """What its source needs to draw it."""


@dataclass(frozen=True)
class Source:
    count: Callable[[], int]
    """Asked after every change, so it must be quick."""
    oldest: Callable[[int], list[Need]]


_KINDS: dict[str | None, Kind] = {
    Ask.ANSWER: Kind.QUESTION,
    Ask.MERGE: Kind.REVIEW,
    **dict.fromkeys((None, Ask.START, Ask.APPROVAL, Ask.CONTINUE, Ask.COMMAND), Kind.APPROVAL),
    **dict.fromkeys((Ask.NETWORK, Ask.PERMISSION, Ask.SANDBOX, Ask.BUDGET), Kind.APPROVAL),
}


def of_rows(waiting: Callable[[], "ModelSelect[Any]"], oldest: Callable[[int], list[Need]]) -> Source:
    """One need for each row of a query that never changes."""
    counted = Prepared(lambda: waiting().select(fn.COUNT(SQL("*"))))
    return Source(lambda: int(counted.first()[0]), oldest)


def count() -> int:
    return sum(source.count() for source in SOURCES)


def oldest(limit: int) -> list[Need]:
    """What has waited longest comes first, so that nothing moves under a finger when more arrives."""
    return sorted((need for source in SOURCES for need in source.oldest(limit)), key=lambda need: need.since)[:limit]


def waiting_tasks() -> "ModelSelect[Task]":
    """Those that ask for something, and those that an agent filed and nobody has started."""
    held = Task.select(Task.id).where(Task.ask > "", ~Task.paused)
    filed = Task.select(Task.id).where(Task.filed_by > "", Task.paused, Task.visit == 1)
    return Task.select().where(Task.id.in_(held + filed), ~Task.archived, ~Task.deleted, board.in_a_listed_project())


def _tasks(limit: int) -> list[Need]:
    tasks = sorted(waiting_tasks().order_by(Task.updated_at).limit(limit), key=lambda task: task.project_id)
    needs = []
    for _, together in groupby(tasks, lambda task: task.project_id):
        ours = list(together)
        for task, card in zip(ours, board.cards(ours[0].project, ours), strict=True):
            kind, reason = _KINDS.get(task.ask, Kind.FAILURE), card.standing.reason
            where = (task.updated_at, f"/tasks/{task.id}")
            needs.append(Need("task", task.id, task.project_id, kind, card.headline, reason, *where, (task, card)))
    return needs


def _pushes(limit: int | None = None) -> list[Need]:
    stuck = (each for each in projects.every() if each.push_problem and settings.of(each).push_after_landing)
    return [
        Need(
            *("push", f"push-{each.id}", each.id, Kind.FAILURE, "Landed work is not pushed", each.push_problem),
            since=0,
            path=f"/workbench/git?projectId={each.id}",
            about=each,
        )
        for each in stuck
    ]


SOURCES = [of_rows(waiting_tasks, _tasks), Source(lambda: len(_pushes()), _pushes)]

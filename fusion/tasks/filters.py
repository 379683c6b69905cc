"""A query is words to search for, among which `status:`, `priority:` and `workflow:` narrow it."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

from peewee import ModelSelect, Node

from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.errors import BadInput
from fusion.tasks import choosing, search, transition
from fusion.tasks.models import Priority, Snapshot, Task, graph_of
from fusion.tasks.standing import Status
from fusion.text import one_line
from fusion.workflow.outcomes import Ask

Choice = TypeVar("Choice", bound=StrEnum)

# An attempt in a race is entered for a task too, but has a workflow of its own.
_OWNER = Task.alias("owner")
IS_STRAND = Task.entered_for.is_null(False) & (
    Task.workflow == _OWNER.select(_OWNER.workflow).where(_OWNER.id == Task.entered_for)
)
HAS_A_CARD = ~IS_STRAND | ((Task.ask > "") & ~Task.paused & ~Task.archived)
"""A strand is drawn on its owner's card. It has one of its own only while it needs a person."""
NEWS_OF_A_STRAND = ("task:waiting", "task:failed", "task:comment", "task:notice")
"""The rest of its events are steps of its owner."""


def tasks(project_id: int, query: str, *, by_number: bool = False) -> "ModelSelect[Task]":
    """`by_number` hides the project from the planner, which would otherwise sort all of its tasks for one page."""
    owner = Task.project + 0 if by_number else Task.project
    return Task.select().where(owner == project_id, Task.deleted == False, *matching(query))


def matching(query: str) -> list[Node]:
    words, conditions = [], []
    for word in query.split() if len(query) <= search.LONGEST_QUERY else [query]:
        name, _, value = word.lower().partition(":")
        if value and name in _FILTERS:
            conditions.append(_FILTERS[name](value))
        else:
            words.append(word)
    return [*conditions, *search.matching(" ".join(words))]


def has_status(status: Status) -> Any:
    """What `standing` works out for a task in hand, as a condition."""
    stopped = Task.archived | Task.deleted | Task.paused
    going = Task.outcome.is_null() & ~stopped
    at_work = Job.select(Job.subject).where(Job.attempt > "", Job.kind.concat("") == transition.NODE_JOB)
    owners = Task.select(Task.entered_for).where(Task.id.in_(at_work), IS_STRAND)
    running = Task.id.in_(at_work + owners if engine_is_up() else [])
    return {
        Status.DONE: Task.outcome.is_null(False),
        Status.PAUSED: Task.outcome.is_null() & stopped,
        Status.FAILED: going & (Task.ask == Ask.ERROR),
        Status.WAITING: going & (Task.ask > "") & (Task.ask != Ask.ERROR),
        Status.RUNNING: going & Task.ask.is_null() & running,
        Status.QUEUED: going & Task.ask.is_null() & ~running,
    }[status]


def _of_workflow(name: str) -> Node:
    digests = Snapshot.select(Snapshot.digest).scalars()
    condition: Node = Task.workflow.in_([each for each in digests if choosing.goes_by(graph_of(each), name)])
    return condition


def _one_of(choices: type[Choice], value: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        name = choices.__name__.lower()
        raise BadInput(f"There is no {name} {one_line(value, 40)}. There are: {', '.join(choices)}.") from None


_FILTERS: dict[str, Callable[[str], Node]] = {
    "status": lambda value: has_status(_one_of(Status, value)),
    "priority": lambda value: Task.priority == _one_of(Priority, value),
    "workflow": _of_workflow,
}

"""A query is words to search for, among which `status:` and `priority:` narrow it, as in `login status:failed`."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

from peewee import Node

from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.errors import BadInput
from fusion.tasks import search, transition
from fusion.tasks.models import Priority, Task
from fusion.tasks.standing import Status
from fusion.text import one_line
from fusion.workflow.outcomes import Ask

Choice = TypeVar("Choice", bound=StrEnum)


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
    running = Task.id.in_(at_work if engine_is_up() else [])
    return {
        Status.DONE: Task.outcome.is_null(False),
        Status.PAUSED: Task.outcome.is_null() & stopped,
        Status.FAILED: going & (Task.ask == Ask.ERROR),
        Status.WAITING: going & (Task.ask > "") & (Task.ask != Ask.ERROR),
        Status.RUNNING: going & Task.ask.is_null() & running,
        Status.QUEUED: going & Task.ask.is_null() & ~running,
    }[status]


def _one_of(choices: type[Choice], value: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        name = choices.__name__.lower()
        raise BadInput(f"There is no {name} {one_line(value, 40)}. There are: {', '.join(choices)}.") from None


_FILTERS: dict[str, Callable[[str], Node]] = {
    "status": lambda value: has_status(_one_of(Status, value)),
    "priority": lambda value: Task.priority == _one_of(Priority, value),
}

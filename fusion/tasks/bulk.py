"""One verb for many tasks. Each is changed or refused by itself, so one that cannot be does not hold up the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from fusion.errors import BadInput, NotFound, WrongState
from fusion.inputs import Input
from fusion.tasks import authoring, steering
from fusion.tasks.models import Priority, Task, find
from fusion.tasks.schemas import TaskChanges
from fusion.workflow.graph import Role
from fusion.workflow.outcomes import Ask

MOST = 200


class Bulk(Input):
    ids: Annotated[list[Annotated[str, Field(max_length=40)]], Field(min_length=1, max_length=MOST)]
    action: Literal[
        "pause", "unpause", "retry", "approve-plan", "archive", "unarchive", "delete", "restore", "move", "prioritise"
    ]
    column: str | None = None
    role: Role | None = None
    priority: Priority | None = None


@dataclass
class Result:
    changed: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by task."""


def apply(wanted: Bulk) -> Result:
    """Tasks that were refused get another try while others succeed, since one may have been in another's way."""
    verb, result = _verb(wanted), Result()
    left = list(dict.fromkeys(wanted.ids))
    while left:
        result.refused = {}
        for task_id in left:
            try:
                before = find(task_id, deleted_too=True).updated_at
                if (task := verb(task_id)).updated_at != before:
                    result.changed.append(task.id)
            except (BadInput, NotFound, WrongState) as refusal:
                result.refused[task_id] = str(refusal)
        left = list(result.refused) if len(result.refused) < len(left) else []
    return result


def _verb(wanted: Bulk) -> Callable[[str], Task]:
    column, priority = wanted.column, wanted.priority
    match wanted.action:
        case "move" if column:
            return lambda task_id: steering.move(task_id, column, role=wanted.role)
        case "prioritise" if priority:
            return lambda task_id: authoring.edit(task_id, TaskChanges(priority=priority))
        case "move" | "prioritise":
            raise BadInput("To move tasks, give a column. To prioritise them, give a priority.")
        case "retry":
            return _retry
    return steering.PLAIN_VERBS[wanted.action]


def _retry(task_id: str) -> Task:
    """Among many, one that is at work or has yet to be let in was not meant."""
    if (task := find(task_id)).ask in (None, Ask.START):
        raise WrongState(f"{task.id} has not stopped, so there is nothing to try again.")
    return steering.retry(task_id)

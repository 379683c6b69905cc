"""Whether a task may have another workflow, and what it takes along."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from fusion.errors import BadInput, WrongState
from fusion.store.events import Event
from fusion.tasks import choosing
from fusion.tasks.models import Task
from fusion.workflow import answers, library
from fusion.workflow.graph import Graph

SWITCHED = "task:switched"


def wanted(task: Task, name: str | None) -> Graph | None:
    """None if that is no change. A blank name means the project's."""
    if name is None or (name.strip() and choosing.goes_by(task.graph, name)):
        return None
    if (graph := choosing.workflow(task.project, name)).id == task.graph.id:
        return None
    if why := obstacle(task):
        raise WrongState(f"The workflow of {task.id} cannot change. {why}", "WORKFLOW_FIXED")
    choosing.require_offered(graph.id, task.project_id)
    return graph


def obstacle(task: Task) -> str:
    if task.entered_for:
        return f"It is a part of {task.entered_for}."
    if task.outcome:
        return "It is finished. Describe a new task instead."
    if task.head or Task.select().where(Task.entered_for == task.id).exists():
        return "Work on it has begun. Describe a new task instead."
    if task.archived:
        return "It is in the archive. Restore it first."
    offered = [each.id for each in library.every(task.project_id)]
    if task.graph.id not in offered and choosing.saved(task.graph.id, task.project_id):
        return "Fusion made it for its own use."
    return ""


def groups(task: Task, graph: Graph) -> list[str]:
    """Its own choice where both workflows have the group, and otherwise the usual one."""
    known = {each.id for each in task.graph.groups}
    return [each.id for each in graph.groups if (each.id in task.groups if each.id in known else each.default)]


def fields(task: Task, graph: Graph) -> dict[str, answers.Value]:
    """The values that fit a field of the same id."""
    kept: dict[str, answers.Value] = {}
    for field in graph.fields:
        with suppress(BadInput):
            kept |= answers.fields(replace(graph, fields=(field,)), {}, task.fields)
    return kept


def moves(timeline: Iterable[Event]) -> list[Event]:
    """The events, oldest first, that moved it within the workflow that it has now."""
    found: list[Event] = []
    for event in timeline:
        if event.kind == SWITCHED:
            found.clear()
        if "to" in event.data:
            found.append(event)
    return found

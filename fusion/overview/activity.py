"""A project's events as a feed, newest first."""

from dataclasses import dataclass

from peewee import fn

from fusion.store.events import Area, Event
from fusion.store.projects import Project
from fusion.tasks import board, filters
from fusion.tasks.models import Task

# The pipeline's own steps, which are most of the log. The others tell of a person, a result or a trouble.
ROUTINE = ("task:advanced", "task:checkpoint", "task:progress", "task:released", "task:saved")


@dataclass(frozen=True)
class Item:
    event: Event
    headline: str
    """Of its task, if it is about one."""


def latest(project: Project, query: str, *, everything: bool, limit: int, before: int = 0) -> list[Item]:
    """Events of no project, such as a change of the global settings, concern every project."""
    ours = fn.COALESCE(Event.project_id, project.id) == project.id
    found = Event.select().where(Event.area == Area.DATABASE, ours, Event.text != "")
    if not everything:
        of_a_strand = fn.EXISTS(Task.select(Task.id).where(Task.id == Event.subject, filters.IS_STRAND))
        found = found.where(Event.kind.not_in(ROUTINE), Event.kind.in_(filters.NEWS_OF_A_STRAND) | ~of_a_strand)
    if query:
        found = found.where(Event.subject.in_(filters.tasks(project.id, query).select(Task.id)))
    if before:
        found = found.where(Event.id < before)
    events = list(found.order_by(Event.id.desc()).limit(limit))
    tasks = Task.select(*board.NAME_FIELDS).where(Task.id.in_({event.subject for event in events}))
    headlines = {task.id: task.headline for task in tasks}
    return [Item(event, headlines.get(event.subject, "")) for event in events]

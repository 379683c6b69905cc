"""Tasks that something else gave rise to, such as an issue, an alert or a finding. Each such thing makes one task."""

from dataclasses import dataclass

from peewee import CharField, ForeignKeyField, IntegerField, ModelSelect, TextField

from fusion.store.database import Row, transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, transition
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask
from fusion.text import one_line
from fusion.workflow.outcomes import Ask, Hold


class Origin(Row):
    task = ForeignKeyField(Task, primary_key=True)
    task_id: str
    project_id = IntegerField()
    source = CharField()
    key = TextField()
    label = TextField()
    link = TextField()

    class Meta:
        indexes = ((("project_id", "source", "key"), True),)


@dataclass(frozen=True)
class Cause:
    source: str
    """The kind of thing, such as `github-issue`."""
    key: str
    """Tells it from the others of its source."""
    label: str
    """For people, as in "It came from GitHub issue #12"."""
    link: str = ""
    """A path on this board, or an http(s) address. Any other is dropped."""


def task_of(project: Project, source: str, key: str) -> Task | None:
    """Even one that has been deleted: the user has seen that thing and does not want it back."""
    theirs = (Origin.project_id == project.id, Origin.source == source, Origin.key == key)
    return Task.select().join(Origin).where(*theirs).get_or_none()


def filed(project: Project, source: str) -> "ModelSelect[Task]":
    return Task.select().join(Origin).where(Origin.project_id == project.id, Origin.source == source)


def unfinished(project: Project, source: str) -> "ModelSelect[Task]":
    return filed(project, source).where(Task.outcome.is_null(), ~Task.archived, ~Task.deleted)


def of(task: Task) -> Origin | None:
    return Origin.get_or_none(Origin.task == task)


def file(project: Project, new: NewTask, cause: Cause, *, trusted: bool) -> tuple[Task, bool]:
    """The task, and whether it is new. No agent sees one that is not trusted until a person has started it."""
    with transaction():
        if known := task_of(project, cause.source, cause.key):
            return known, False
        task, label = authoring.create(project, new, unattended=True), one_line(cause.label)
        link = cause.link if cause.link.startswith(("https://", "http://", "/")) else ""
        Origin.create(task=task, project_id=project.id, source=cause.source, key=cause.key, label=label, link=link)
        if not trusted and not task.outcome:
            transition.hold(task, Hold(Ask.START, f"It came from {label}. No agent sees it until you start it."))
    return task, True

"""What a task of a workspace lands in each repository. A share is stored before that repository's target moves."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from peewee import AutoField, BooleanField, CharField, ForeignKeyField, TextField

from fusion.repo.repository import Repository
from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import listed


class Share(Row):
    id = AutoField()
    task = ForeignKeyField(Task, index=False, backref="+")
    task_id: str
    repository = TextField()  # The member's path.
    branch = TextField()
    commit = CharField()
    before = CharField()  # The trees of that commit's parent and of itself.
    after = CharField()
    landed = BooleanField(default=False)
    shown_in = CharField(null=True)  # Of a partial landing: a commit of the umbrella's branch from after it.

    class Meta:
        indexes = ((("task", "repository"), True),)


@dataclass(frozen=True)
class RepositoryCommit:
    repository: str
    branch: str
    commit: str | None  # None while it waits.


def of(task: Task) -> list[Share]:
    if not task.project.is_workspace:
        return []
    return list(Share.select().where(Share.task == task).order_by(Share.repository))


def landed_in(task: Task) -> list[str]:
    return [each.repository for each in of(task) if each.landed]


def arrived(umbrella: Repository, shares: Sequence[Share]) -> list[Share]:
    """Those that are on their targets, whether or not that has been recorded."""
    members = {each.path: each for each in umbrella.members} if shares else {}
    return [
        each
        for each in shares
        if each.landed or (each.repository in members and members[each.repository].contains(each.branch, each.commit))
    ]


def commits(project: Project, task_ids: Sequence[str]) -> defaultdict[str, tuple[RepositoryCommit, ...]]:
    """By task. One that has landed nowhere has none."""
    found: defaultdict[str, tuple[RepositoryCommit, ...]] = defaultdict(tuple)
    if project.is_workspace:
        rows = list(Share.select().where(Share.task.in_(task_ids)).order_by(Share.repository))
        begun = {each.task_id for each in rows if each.landed}
        for each in (each for each in rows if each.task_id in begun):
            commit = each.commit if each.landed else None
            found[each.task_id] += (RepositoryCommit(each.repository, each.branch, commit),)
    return found


def progress(task: Task) -> str:
    """In sentences, or nothing if it has landed nowhere."""
    if not (found := commits(task.project, [task.id])[task.id]):
        return ""
    landed = [f"in {each.repository} as {each.commit[:7]}" for each in found if each.commit]
    waiting = [each.repository for each in found if not each.commit]
    return f"Landed {listed(landed, len(landed))}." + (f" Not yet in {listed(waiting)}." if waiting else "")

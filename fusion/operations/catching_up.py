"""A board from a backup or an export is of an earlier moment than its repositories. This closes the gap, once."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from peewee import fn

from fusion.errors import FusionError
from fusion.operations import traces
from fusion.operations.traces import Landing
from fusion.repo import sharing
from fusion.repo.branch import TaskBranch
from fusion.repo.repository import Repository
from fusion.store import events, files, settings
from fusion.store.projects import Project
from fusion.tasks import authoring, transition
from fusion.tasks.models import Task, snapshot
from fusion.text import listed
from fusion.workflow import library
from fusion.workflow.graph import Role


def catch_up(old: Path, *, is_shared: bool) -> list[str]:
    """Returns what the user should know. The models are on the new board, and `old` is the one that it replaces."""
    known = Task.select(fn.MAX(Task.number)).scalar() or 0
    highest, notes = _inherit(old), []
    for project in list(Project.select()):
        if project.is_workspace:  # The data folder may be another.
            project.home_git_dir = str(project.umbrella_git_dir)
            project.save()
        repository, target = Repository(project), settings.of(project).target_branch
        repository.is_shared = is_shared and bool(project.remote_url)
        try:
            unlanded = Task.select(Task.head).where(Task.project == project, Task.outcome.is_null())
            sharing.refresh(repository, target, *unlanded.scalars())
            landings, refs = traces.landings(repository, target), traces.refs(repository)
            for member in repository.members:
                highest = max(0, highest, *traces.landings(member, member.target), *traces.refs(member))
        except FusionError as error:
            if not project.removed:
                notes.append(f"{project.path} cannot be read. If it has moved, import with --path. {error}")
            continue
        highest = max(0, highest, *landings, *refs)
        if strays := [ref for number, ref in sorted(refs.items()) if number > known and number not in landings]:
            notes.append(f"The work of newer tasks stays in {project.path}, at {listed(strays)}.")
        for task in list(Task.select().where(Task.project == project, Task.outcome.is_null(), ~Task.deleted)):
            with events.acting(project_id=project.id, subject=task.id):
                notes += _resume(task, TaskBranch(project, task.id, target), landings.get(task.number))
    if highest > known and (owner := Project.get_or_none()):
        _reserve(owner, highest)
        notes.append(f"Ids up to FN-{highest} have been used, so the next task is FN-{highest + 1}.")
    return notes


def _inherit(board: Path) -> int:
    """The old board's highest task number. Its newer projects come along as removed, since their ids name folders."""
    columns = (Project.id, Project.name, Project.home_path, Project.home_git_dir, Project.default_branch)
    with suppress(sqlite3.Error), files.read_only(board) as old:  # It may be absent or damaged.
        for row in old.execute(f"SELECT {', '.join(each.column_name for each in columns)} FROM project").fetchall():
            Project.insert(dict(zip(columns, row, strict=True)), removed=True).on_conflict_ignore().execute()
        return int(old.execute("SELECT MAX(number) FROM task").fetchone()[0] or 0)
    return 0


def _resume(task: Task, branch: TaskBranch, landing: Landing | None) -> list[str]:
    # An older commit with this id is from before the task was reopened, or from another board.
    if landing and landing.at >= int(task.updated_at) and landing.commit != task.commit:
        text = f"It has since landed on {branch.target} as {landing.commit[:7]}."
        transition.landed_meanwhile(task, landing.commit, text)
    elif task.head and not task.archived and not (branch.head() or branch.repository.resolve(task.head)):
        text = f"Its work is not in this repository, so it starts again. Fetching {branch.name} first would keep it."
        transition.call_off_commit(task)
        task.head = task.base = None
        ready = task.graph.entry(Role.INTAKE if task.role is Role.INTAKE else Role.READY)
        transition.enter(task, ready, "task:moved", text, paused=task.paused, patch=authoring.fresh())
    else:
        traces.free_branch(branch.repository, branch.name, branch.worktree.path)
        return []
    return [f"{task.id}: {text}"]


def _reserve(project: Project, number: int) -> None:
    """Numbers go on from the highest in the table, deleted tasks included."""
    graph, text = library.load(), "Holds the place of tasks that are newer than this board."
    blank = {"workflow": snapshot(graph), "cursor": "", "column": "", "description": text}
    task = Task.create(id=f"FN-{number}", number=number, project=project, deleted=True, **blank)
    transition.enter(task, graph.entry(Role.DONE), "task:reserved", text)

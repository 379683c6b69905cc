"""Pushing after a landing. If the remote has moved on, merging it becomes a task, tested and landed like any other."""

import time

from fusion.engine import jobs
from fusion.engine.engine import Conclusion
from fusion.engine.jobs import Attempt, Job
from fusion.repo import remote
from fusion.repo.git import GitError
from fusion.repo.repository import Repository
from fusion.store import events, settings
from fusion.store.projects import Project
from fusion.tasks import undoing
from fusion.tasks.models import Task
from fusion.tasks.shares import Share

MOST_TRIES = 5
FIRST_WAIT = 15.0


def push(attempt: Attempt) -> Conclusion | None:
    project = Project.get_by_id(attempt.job.project_id)
    chosen = settings.of(project)
    if not chosen.push_after_landing or project.is_shared:  # A shared project lands by pushing.
        return None
    if project.is_workspace:
        return _push_members(project)
    behind = remote.push(Repository(project), chosen.target_branch)

    def conclude() -> None:
        now = Project.get_by_id(project.id)
        if not behind:
            _note(now, "project:pushed", "", tries=0)
            return
        merging, tries = _open_merge(now), now.push_tries
        if not merging and tries < MOST_TRIES:
            merging, tries = undoing.file_merge(now, behind.name, behind.commit), tries + 1
        state = f"{merging.id} is merging them." if merging else f"It has moved on {MOST_TRIES} times in a row."
        _note(now, "project:unpushed", f"{behind.name} has new commits. {state}", tries)

    return conclude


def _push_members(project: Project) -> Conclusion:
    """Those in which work has landed. One that cannot be pushed does not hold back the others."""
    landed = Share.select(Share.repository).join(Task).where(Task.project == project, Share.landed).distinct()
    used, problems = set(landed.scalars()), []
    for member in (each for each in Repository(project).members if each.path in used):
        try:
            if behind := remote.push(member, member.target):
                problems.append(f"In {member.path}, {behind.name} has new commits. Pull them there, and push again.")
        except GitError as error:
            problems.append(f"In {member.path}: {error}")
    if problems:
        raise GitError(" ".join(problems))
    return lambda: _note(Project.get_by_id(project.id), "project:pushed", "", tries=0)


def failed(job: Job, reason: str) -> None:
    project = Project.get_by_id(job.project_id)
    _note(project, "project:unpushed", reason, project.push_tries + 1)
    if project.push_tries < MOST_TRIES:
        jobs.ensure(job.kind, job.subject, project.id, at=time.time() + FIRST_WAIT * 4 ** (project.push_tries - 1))


def _open_merge(project: Project) -> Task | None:
    unfinished = (Task.outcome.is_null(), ~Task.archived, ~Task.deleted)
    return Task.get_or_none(Task.merges.is_null(False), Task.project == project, *unfinished)


def _note(project: Project, kind: str, problem: str, tries: int) -> None:
    project.push_problem, project.push_tries = problem, tries
    project.save()
    events.record(kind, problem or "Pushed.", project.id)

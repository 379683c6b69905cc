"""Looking at the target branch on behalf of the cards that wait on it. The job exists only while there are any."""

import time
from functools import cache

from peewee import ModelSelect

from fusion.engine import jobs
from fusion.engine.engine import Conclusion
from fusion.engine.jobs import Attempt, Job
from fusion.pipeline.commit_message import TRAILER
from fusion.repo import sharing
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.store.projects import Project
from fusion.tasks import shares, transition
from fusion.tasks.changes import is_in
from fusion.tasks.models import Task
from fusion.workflow.graph import Role
from fusion.workflow.outcomes import Ask

EVERY = 5.0
AFTER_A_FAILURE = 60.0
CARDS_A_LOOK = 200


def watch(attempt: Attempt) -> Conclusion:
    project = Project.get_by_id(attempt.job.project_id)
    repository, branch = Repository(project), settings.of(project).target_branch
    sharing.refresh(repository, branch)
    tip = repository.tip(branch)

    @cache
    def has_commits_by_hand(since: str) -> bool:
        by_hand = ("-1", "--invert-grep", f"--grep=^{TRAILER}: ", tip, *([f"^{since}"] if since else []))
        found = repository.git.attempt("rev-list", *by_hand)
        return bool(found.status or found.text)

    cards = list(_watched(project.id).where(Task.seen_tip != tip).limit(CARDS_A_LOOK))
    sharing.refresh(repository, branch, *(task.head for task in cards))
    landed = {task.id for task in cards if task.candidate and repository.is_ancestor(task.candidate, tip)}
    landed |= {task.id for task in cards if (own := shares.of(task)) and shares.arrived(repository, own) == own}
    merged = {task.id for task in cards if has_commits_by_hand(task.seen_tip) and is_in(repository, tip, task)}

    def conclude() -> None:
        for seen in cards:
            task = Task.get_by_id(seen.id)
            if not task.watched or task.committing or (task.visit, task.head) != (seen.visit, seen.head):
                continue
            transition.checked_against(task, tip)
            if task.id in landed:  # Its landing happened, and then failed to say so.
                transition.enter(task, task.landing_node, "task:moved", f"Its commit is on {branch}.")
            elif task.id in merged:
                text = f"Closed: {branch} already has all of its changes."
                transition.enter(task, task.graph.entry(Role.DONE), "task:moved", text)
            elif task.ask == Ask.TARGET and task.context.get("red_target") != tip:
                transition.release(task, f"{branch} has moved.")
        _again(attempt.job, 0 if len(cards) == CARDS_A_LOOK else EVERY)

    return conclude


def failed(job: Job, reason: str) -> None:
    """A repository that cannot be read is reported by the next task that needs it."""
    _again(job, AFTER_A_FAILURE)


def _again(job: Job, seconds: float) -> None:
    if _watched(job.project_id or 0).exists():
        jobs.ensure(job.kind, job.subject, job.project_id, at=time.time() + seconds)


def _watched(project_id: int) -> "ModelSelect[Task]":
    live = Task.select().join(Project).where(~Project.removed)
    return live.where(Task.project == project_id, Task.watched == True)

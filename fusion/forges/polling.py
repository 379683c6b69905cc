"""Looking at the forge for a project. The job exists only while a pull request is open or a label is watched."""

import time
from functools import partial

from peewee import ModelSelect

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind, in_order
from fusion.engine.jobs import Attempt, Job
from fusion.errors import FusionError
from fusion.forges import connections, issues, pulls, wording
from fusion.forges.client import BadToken, ForgeError, Refused, Unavailable
from fusion.forges.connections import POLL_JOB, REFUSED, SEEN
from fusion.forges.forge import Forge, State
from fusion.forges.models import ForgeConnection, PullRequest
from fusion.repo.repository import Repository
from fusion.store import events, settings
from fusion.store.projects import Project
from fusion.tasks import transition
from fusion.tasks.models import Ending, Task

SOONEST = 15.0
SOONEST_FOR_A_LABEL = 60.0
LATEST = 300.0
WHILE_STUCK = 900.0


def followed(connection: ForgeConnection) -> list[PullRequest]:
    return [each for each in pulls.open_ones(connection.project_id) if each.place == connection.place]


def _poll(attempt: Attempt) -> Conclusion | None:
    connection = ForgeConnection.with_id(attempt.job.project_id)
    if not connection or not ((records := followed(connection)) or connection.label):
        return None
    is_news, problem = False, None
    try:
        forge = connections.reach(connection)
        for record in records:
            try:
                is_news |= _follow(attempt, forge, record)
            except Refused as error:  # It must not hide the others.
                problem = error
                with attempt.transaction():
                    _wake(Task.get_by_id(record.task_id), REFUSED)
        if connection.label:
            is_news |= issues.take_labelled(attempt, connection, forge.issues(connection.label))
    except ForgeError as error:
        return partial(_again, attempt.job, is_news, error)
    return partial(_again, attempt.job, is_news, problem)


def _follow(attempt: Attempt, forge: Forge, record: PullRequest) -> bool:
    assert record.number
    report, task = pulls.read(forge, record.number), Task.get_by_id(record.task_id)
    if report.pull.state is State.OPEN and task.is_put_away:
        _withdraw(attempt, forge, record, task)
        return True
    commit, target = report.pull.commit, settings.of(task.project).target_branch
    is_here = commit and Repository(task.project).contains(target, commit)
    with attempt.transaction():
        task = Task.get_by_id(task.id)
        if task.committing or PullRequest.get_by_id(task.id).digest != record.digest:
            return True  # Its own step knows better.
        pulls.store(task.id, report)
        said = f"{record.title.capitalize()} was merged on {forge.name}."
        if commit and not (task.is_put_away or task.commit) and (not task.kind.lands or task.retry_at):
            transition.enter(task, task.landing_node, "task:moved", said, paused=task.paused)
        elif commit and is_here and task.outcome == Ending.CLOSED and not (task.archived or task.deleted):
            transition.landed_meanwhile(task, commit, said)  # The user pulled it first, which closed the card.
        else:
            _wake(task, report.digest)
    return report.digest != record.digest


def _withdraw(attempt: Attempt, forge: Forge, record: PullRequest, task: Task) -> None:
    """Its branch stays, so that restoring the task can reopen it."""
    assert record.number
    why = "deleted" if task.deleted else "finished without it" if task.outcome else "archived"
    wording.say_once(forge, record.number, f"closed {task.id} {task.visit}", f"Closed: its task, {task.id}, was {why}.")
    forge.set_open(record.number, False)
    with attempt.transaction():
        PullRequest.update(state=State.WITHDRAWN, digest="").where(PullRequest.task == task).execute()
        events.record("pull:withdrawn", f"Closed {record.title}.", task.project_id, task.id)
        _wake(Task.get_by_id(task.id), State.WITHDRAWN)


def _wake(task: Task, digest: str) -> None:
    """A card that waits on its pull request looks again once that differs from what it last saw."""
    waits = task.reason and task.node.kind.startswith("pr-") and not task.committing
    if waits and (task.context.get(SEEN) or digest) != digest:
        transition.release(task, "")


def _again(job: Job, is_news: bool, problem: FusionError | None) -> None:
    if not (connection := ForgeConnection.with_id(job.project_id)):
        return
    connections.note_problem(connection, problem)
    records = followed(connection)
    for record in records if isinstance(problem, BadToken) else ():
        _wake(Task.get_by_id(record.task_id), REFUSED)
    if records or connection.label:
        connection.quiet_looks = 0 if is_news else min(connection.quiet_looks + 1, 20)
        connection.save()
        wait = min((SOONEST if records else SOONEST_FOR_A_LABEL) * 1.5**connection.quiet_looks, LATEST)
        least = problem.wait if isinstance(problem, Unavailable) else WHILE_STUCK * isinstance(problem, BadToken)
        jobs.ensure(POLL_JOB, job.subject, job.project_id, at=time.time() + max(wait, least))


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    """That of a removed project waits until it is added again."""
    return in_order(due.where(Job.project_id << Project.select(Project.id).where(~Project.removed)), now)


def _failed(job: Job, reason: str) -> None:
    _again(job, False, FusionError(reason))


JOB_KIND = JobKind(POLL_JOB, _poll, _failed, _admit, timeout=1800, most_at_once=2)

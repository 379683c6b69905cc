"""A person's changes to a task's worktree.

The pipeline sets aside whatever changes while the tests run, and lands the commit that it began with. So a worktree
may be changed only while its task stands still, and each change becomes a checkpoint at once.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from fusion.engine.jobs import Job
from fusion.errors import WrongState
from fusion.repo import sharing
from fusion.repo.branch import TaskBranch
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.tasks import transition
from fusion.tasks.evidence import CHECKPOINT
from fusion.tasks.models import Task
from fusion.workbench.spots import Spot
from fusion.workflow.kinds import Lane

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Obstacle:
    reason: str
    pausing_helps: bool = False


@dataclass
class Edit:
    checkpoint: str | None = None  # None in the project's checkout, and when git ignores what was changed.


def obstacle(spot: Spot) -> Obstacle | None:
    return _obstacle(_branch(spot, spot.task), spot.task) if spot.task else None


@contextmanager
def editing(spot: Spot, label: str) -> Iterator[Edit]:
    edit = Edit()
    with _one_at_a_time, acting_in(spot):
        if not spot.task:
            yield edit
            return
        branch = _branch(spot, spot.task)
        with transaction():  # No job can start meanwhile.
            task = Task.get_by_id(spot.task.id)
            if found := _obstacle(branch, task):
                raise WrongState(found.reason, "WORKTREE_IN_USE")
            yield edit
            if task.paused and not task.ask and task.kind.lane is Lane.LANDING:
                # Another task's landing may be testing the old commit. A new visit takes this one out of that batch.
                transition.enter(task, task.cursor, "task:edited", "Changed by hand.", paused=True)
        before, head = branch.head(), branch.checkpoint(label)
        edit.checkpoint = head if head != before else None
        sharing.publish(branch.repository, {task.id: head})
        with transaction():
            if Task.update(head=head).where(Task.id == task.id, Task.head == task.head, Task.head != head).execute():
                events.record(CHECKPOINT, label, task.project_id, task.id, commit=head, base=task.base)


def acting_in(spot: Spot) -> AbstractContextManager[None]:
    return events.acting(project_id=spot.project.id, subject=spot.task.id if spot.task else "")


def _branch(spot: Spot, task: Task) -> TaskBranch:
    branch = TaskBranch(spot.project, task.id, settings.of(spot.project).target_branch)
    branch.worktree.note("")  # Finding git's folder takes the repository's lock, which a transaction must not wait for.
    return branch


def _obstacle(branch: TaskBranch, task: Task) -> Obstacle | None:
    if task.is_put_away or task.committing:
        return Obstacle(f"{task.id} is landing or being put away, so its files can no longer be changed.")
    if task.start_anew or not task.is_here or not task.head or not branch.worktree.is_on(branch.name):
        return Obstacle(f"This worktree is rebuilt when {task.id} goes on, so a change made now would not count.")
    has_job = Job.select().where(Job.subject == task.id, Job.kind == transition.NODE_JOB).exists()
    if not task.paused and (has_job or not task.ask):
        return Obstacle(f"{task.id} is at work here. Pause it to change its files.", pausing_helps=True)
    if branch.worktree.noted("lent"):
        return Obstacle(f"Set-up or the tests of {task.id} have not let go of this worktree. Try again once they have.")
    return None

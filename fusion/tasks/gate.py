"""What keeps a queued task from starting.

The engine admits jobs by these rules and the card's reason is read from them, so the two cannot disagree.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

from peewee import ModelSelect

from fusion.engine.jobs import Job
from fusion.harness import availability
from fusion.store import projects, settings
from fusion.store.projects import Project
from fusion.tasks import scopes, transition
from fusion.tasks.models import Task
from fusion.text import listed
from fusion.workflow.kinds import Lane
from fusion.workflow.outcomes import Ask


def admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    """The engine's next node job, if any may start."""
    for project in projects.every():
        gate = Gate(project, now)
        queued = due.where(Job.project_id == project.id).order_by(Job.rank)
        lanes = [lane for lane in _lanes_in_use(queued) if not gate.lane_obstacle(lane)]
        firsts = [job for lane in lanes if (job := gate.first(queued.where(Job.lane == lane), lane))]
        if job := min(firsts, key=lambda job: job.rank, default=None):
            transition.start(Task.get_by_id(job.subject))
            return job
    return None


class Gate:
    """One project at one moment."""

    def __init__(self, project: Project, now: float) -> None:
        self.project, self.now = project, now

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.of(self.project)

    @cached_property
    def running(self) -> dict[str, Job]:
        ours = (transition.NODE_JOB, self.project.id)
        return {job.subject: job for job in Job.select().where(Job.attempt > "") if (job.kind, job.project_id) == ours}

    def obstacle(self, task: Task, lane: Lane, needs: Sequence[Task]) -> str | None:
        if unmet := [_describe(each) for each in needs if not each.outcome]:
            return f"Waiting for {listed(unmet)}."
        return self.lane_obstacle(lane) or (self._turn_obstacle(task) if lane is Lane.WORK else None)

    def lane_obstacle(self, lane: Lane) -> str | None:
        if self.settings.engine_paused:
            return "The engine is paused."
        landing = [subject for subject, job in self.running.items() if job.lane == Lane.LANDING]
        if lane is Lane.LANDING:
            return f"Waiting for {landing[0]} to land." if landing else None
        if lane is not Lane.SLOT and self.model_obstacle:
            return self.model_obstacle
        if len(self.running) - len(landing) >= self.settings.max_concurrent:
            return f"Waiting for a slot: the limit is {self.settings.max_concurrent} at once."
        return None

    @cached_property
    def model_obstacle(self) -> str | None:
        return availability.obstacle(self.project.id, self.settings, self.now)

    def first(self, queued: "ModelSelect[Job]", lane: Lane) -> Job | None:
        if lane is not Lane.WORK or not self._turn_holders:
            return queued.get_or_none()
        joined = queued.select(Task.id, Task.has_turn, Task.scope).join(Task, on=Task.id == Job.subject)
        scoped = cast(Iterable[Task], joined.objects(Task))
        free = next((task for task in scoped if not self._turn_obstacle(task)), None)
        return queued.where(Job.subject == free.id).get_or_none() if free else None

    @cached_property
    def _turn_holders(self) -> list[Task]:
        return list(Task.select(Task.id, Task.scope).where(Task.project == self.project, Task.has_turn == True))

    def _turn_obstacle(self, task: Task) -> str | None:
        """A task that has the turn is never made to wait for one, so no two can wait for each other."""
        for other in () if task.has_turn else self._turn_holders:
            if shared := scopes.overlap(task.scope, other.scope):
                return f"Waiting for {other.id}, which also changes {shared}."
        return None


def _lanes_in_use(queued: "ModelSelect[Job]") -> list[Lane]:
    return [Lane(job.lane) for job in queued.select(Job.lane).order_by().distinct()]


def _describe(task: Task) -> str:
    if task.archived or task.paused:
        return f"{task.id}, which is {'archived' if task.archived else 'paused'}"
    if task.ask:
        return f"{task.id}, which {'has failed' if task.ask == Ask.ERROR else 'needs you'}"
    return task.id

"""What keeps a queued task from starting.

The engine admits jobs by these rules and the card's reason is read from them, so the two cannot disagree.
"""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

from peewee import ModelSelect, fn

from fusion.engine import jobs
from fusion.engine.jobs import Job
from fusion.harness import availability
from fusion.store import nodes, projects, settings
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.tasks import lanes, scopes, transition
from fusion.tasks.models import Task
from fusion.tasks.placement import Placement
from fusion.text import listed
from fusion.workflow.kinds import Lane
from fusion.workflow.outcomes import Ask


def admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    """The engine's next node job, if any may start."""
    for project in projects.every():
        gate = Gate(project, now)
        queued = due.where(Job.project_id == project.id).order_by(Job.rank)
        open_lanes = [each for each in _lanes_in_use(queued) if not gate.lane_obstacle(*each)]
        heads = (
            gate.first(queued.where(Job.lane == lane, Job.need == need, Job.pin == pin), lane)
            for lane, need, pin in open_lanes
        )
        firsts = [job for job in heads if job]
        if gate.pause and not gate.landing:  # A landing that has happened is recorded whatever is paused.
            firsts.extend(queued.where(Job.lane == Lane.LANDING, Job.rank == transition.COMMITTING_RANK).limit(1))
        if job := min(firsts, key=lambda job: job.rank, default=None):
            transition.start(Task.get_by_id(job.subject))
            return job
    return None


def merge_queue(project: Project, limit: int) -> list[str]:
    """The tasks that are ready to land, in order."""
    ours = Job.select(Job.subject).where(Job.kind == transition.NODE_JOB, Job.project_id == project.id)
    ready = ours.where(Job.blocked == False, Job.lane == Lane.LANDING, Job.run_at + 0 == 0)
    return [job.subject for job in ready.order_by(Job.rank).limit(limit)]


class Gate:
    """One project at one moment."""

    def __init__(self, project: Project, now: float) -> None:
        self.project, self.now = project, now
        self._lacks: dict[tuple[str, str, str], str | None] = {}

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.of(self.project)

    @cached_property
    def running(self) -> dict[str, Job]:
        ours = (transition.NODE_JOB, self.project.id)
        return {job.subject: job for job in jobs.claimed() if (job.kind, job.project_id) == ours}

    @cached_property
    def running_in_parts(self) -> set[str]:
        """The tasks that have a strand at work."""
        at_work = Task.select(Task.entered_for, Task.workflow).where(Task.id.in_(list(self.running)))
        return {each.owner_id for each in at_work if each.is_strand} if self.running else set()

    @property
    def pause(self) -> str | None:
        if self.project.removed:
            return f"Its project has been removed. Add {self.project.path} again."
        if self.settings.global_pause:
            return "Everything is paused."
        return "The engine is paused." if self.settings.engine_paused else None

    @cached_property
    def landing(self) -> Job | None:
        return next((job for job in self.running.values() if job.lane == Lane.LANDING), None)

    @cached_property
    def queue(self) -> list[str]:
        """The start of the merge queue, with the task that is landing first."""
        first = [self.landing.subject] if self.landing and not self.landing.run_at else []
        return list(dict.fromkeys([*first, *merge_queue(self.project, 100)]))

    def obstacle(self, task: Task, lane: Lane, needs: Sequence[Task]) -> str | None:
        if unmet := [_describe(each) for each in needs if not (each.outcome or each.commit)]:
            return f"Waiting for {listed(unmet)}."
        if lane is Lane.LANDING and not self.pause and self.landing and task.id in self.queue:
            return f"Number {self.queue.index(task.id) + 1} in the merge queue, which {self.landing.subject} leads."
        found = self.lane_obstacle(lane, lanes.need(task), self._pins.get(task.id) or lanes.pin(task))
        return found or (self._turn_obstacle(task) if lane is Lane.WORK else None)

    def lane_obstacle(self, lane: Lane, need: str, pin: str) -> str | None:
        if self.pause:
            return self.pause
        if lane is Lane.LANDING and self.landing:
            return f"In the merge queue, which {self.landing.subject} leads."
        if lacking := self._lack(lane, need, pin):
            return lacking
        if lane is not Lane.LANDING and len(self.running) - bool(self.landing) >= self.settings.max_concurrent:
            return f"Waiting for a slot: the limit is {self.settings.max_concurrent} at once."
        return None

    def consulting_obstacle(self, need: str) -> str | None:
        """For a job that talks to a model outside any task. It takes no slot, since a person may be waiting."""
        return self.pause or self._lack(lanes.CONSULTING, need, "")

    def _lack(self, lane: str, need: str, pin: str) -> str | None:
        """Of disk, budget or a model, and in a cluster, of a node."""
        if (lane, need, pin) not in self._lacks:
            needed = (self.project.id, lanes.settings_needed(self.settings, need), self.now) if need else None
            if self._placement:
                found = (needed and availability.budget_obstacle(*needed)) or self._placement.obstacle(lane, need, pin)
            else:
                found = (lane == Lane.WORK and self.disk_obstacle) or (needed and availability.obstacle(*needed))
            self._lacks[lane, need, pin] = found or None
        return self._lacks[lane, need, pin]

    @cached_property
    def _placement(self) -> Placement | None:
        return Placement(live, self.project, self.settings, self.now) if (live := nodes.live()) else None

    @cached_property
    def _pins(self) -> dict[str, str]:
        """A job's may ask for more than its task's."""
        pinned = Job.select(Job.subject, Job.pin).where(
            Job.kind == transition.NODE_JOB, Job.blocked == False, Job.pin > ""
        )
        return {job.subject: job.pin for job in pinned} if self._placement else {}

    def first(self, queued: "ModelSelect[Job]", lane: Lane) -> Job | None:
        if lane is not Lane.WORK or not self._turn_holders:
            return queued.get_or_none()
        joined = queued.select(Task.id, Task.has_turn, Task.entered_for, Task.scope).join(
            Task, on=Task.id == Job.subject
        )
        scoped = cast(Iterable[Task], joined.objects(Task))
        free = next((task for task in scoped if not self._turn_obstacle(task)), None)
        return queued.where(Job.subject == free.id).get_or_none() if free else None

    @cached_property
    def disk_obstacle(self) -> str | None:
        disk, least = os.statvfs(home()), self.settings.min_free_disk_mb
        if (free := disk.f_bavail * disk.f_frsize // 1_000_000) < least:
            return f"The disk of {home()} has {free:,} MB free, and work needs {least:,} MB (minFreeDiskMb)."
        return None

    @cached_property
    def _turn_holders(self) -> list[Task]:
        """One that has since been given a dependency does not count, or it could wait for a task that waits for it."""
        holders = Task.select(Task.id, Task.scope).where(Task.project == self.project, Task.has_turn == True)
        return list(holders.where(~fn.EXISTS(Job.select().where(Job.subject == Task.id, Job.blocked))))

    def _turn_obstacle(self, task: Task) -> str | None:
        """A task that has the turn is never made to wait for one, so no two can wait for each other."""
        for other in () if task.has_turn or task.entered_for else self._turn_holders:
            if shared := scopes.overlap(task.scope, other.scope):
                return f"Waiting for {other.id}, which also changes {shared}."
        return None


def _lanes_in_use(queued: "ModelSelect[Job]") -> list[tuple[Lane, str, str]]:
    found = queued.select(Job.lane, Job.need, Job.pin).order_by().distinct()
    return [(Lane(job.lane), job.need, job.pin) for job in found]


def _describe(task: Task) -> str:
    for state in ("deleted", "archived", "paused"):
        if getattr(task, state):
            return f"{task.id}, which is {state}"
    if task.ask:
        return f"{task.id}, which {'has failed' if task.ask == Ask.ERROR else 'needs you'}"
    return task.id

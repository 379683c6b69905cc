"""What pages and lists read: routines, their runs, what each run is doing, and all else that is scheduled."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from peewee import ModelSelect, fn

from fusion.cron import Cron
from fusion.engine import schedules
from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.engine.schedules import Schedule
from fusion.routines import authoring, running, runs
from fusion.routines.models import LISTED_FIELDS, UNFINISHED, Progress, Routine, RoutineRun, RoutineStep
from fusion.store import settings
from fusion.store.projects import Project
from fusion.tasks import needs
from fusion.tasks.gate import Gate
from fusion.tasks.needs import Kind, Need
from fusion.tasks.standing import no_obstacle


@dataclass(frozen=True)
class Seen:
    """A run as it stands now."""

    run: RoutineRun
    status: Progress
    reason: str = ""
    activity: str = ""

    def status_of(self, step: RoutineStep) -> Progress:
        """The current step is queued for as long as the run is."""
        return self.status if step.status == Progress.RUNNING else Progress(step.status)


@dataclass(frozen=True)
class Listed:
    routine: Routine
    next_at: float | None
    latest: Seen | None
    """The run that has the turn, or else the last that was not skipped."""


@dataclass(frozen=True)
class BuiltIn:
    setting: str
    label: str
    cron: Cron
    next_at: float


def listing(project: Project, *, after: int = 0, limit: int | None = None) -> list[Listed]:
    ours = Routine.select().where(Routine.project == project, ~Routine.deleted, Routine.id > after)
    return described(project, list(ours.order_by(Routine.id).limit(limit)))


def described(project: Project, routines: Sequence[Routine]) -> list[Listed]:
    scheduled = Schedule.select(Schedule.subject, Schedule.due_at).where(Schedule.action == authoring.ACTION)
    due = {each.subject: each.due_at for each in scheduled.where(Schedule.project_id == project.id)}
    shown = RoutineRun.select(RoutineRun.id).where(RoutineRun.routine == Routine.id).order_by(-RoutineRun.id).limit(1)
    at_work = shown.where(RoutineRun.status == Progress.RUNNING)
    chosen = Routine.select(fn.COALESCE(at_work, shown.where(RoutineRun.status != Progress.SKIPPED)))
    found = RoutineRun.select(*LISTED_FIELDS).where(
        RoutineRun.id.in_(chosen.where(Routine.id.in_([each.id for each in routines])))
    )
    latest = {each.run.routine_id: each for each in seen(project, list(found))}
    return [Listed(each, due.get(str(each.id)), latest.get(each.id)) for each in routines]


def history(routine: Routine, *, after: int = 0, limit: int) -> list[Seen]:
    """Newest first."""
    ours = RoutineRun.select(*LISTED_FIELDS).where(RoutineRun.routine == routine)
    found = ours.where(RoutineRun.id < after) if after else ours
    return seen(routine.project, list(found.order_by(-RoutineRun.id).limit(limit)))


def seen(project: Project, found: Sequence[RoutineRun]) -> list[Seen]:
    moment = _Moment(Gate(project, time.time()))
    return [moment.see(run) for run in found]


def built_in(project: Project) -> list[BuiltIn]:
    """The settings that are schedules, as far as they are on."""
    values, found = settings.resolve(project), []
    for key in settings.SCHEDULES:
        if values[key].value and schedules.HAS_EFFECT.get(key, lambda: True)():
            cron = Cron(values[key].value)
            found.append(BuiltIn(key, _label(key), cron, next(cron.after(time.time()))))
    return found


def turned_off(on: Sequence[BuiltIn]) -> dict[str, str]:
    """The labels of the other settings that are schedules."""
    return {key: _label(key) for key in settings.SCHEDULES if all(each.setting != key for each in on)}


def _label(key: str) -> str:
    about = settings.about(key)
    return f"{about.group}: {about.label}"


@dataclass
class _Moment:
    gate: Gate

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.subject: job for job in Job.select().where(Job.kind.in_([runs.STEP_JOB, runs.PROMPT_JOB]))}

    @cached_property
    def engine_up(self) -> bool:
        return engine_is_up()

    @cached_property
    def no_slot(self) -> str | None:
        busy = sum(job.kind == runs.STEP_JOB and bool(job.attempt) for job in self.jobs.values())
        return f"Waiting for a slot: {busy} steps are at work." if busy >= running.STEPS_AT_ONCE else None

    def see(self, run: RoutineRun) -> Seen:
        if run.status not in UNFINISHED:
            return Seen(run, Progress(run.status), run.reason)
        if not (job := self.jobs.get(run.subject)):
            return Seen(run, Progress.QUEUED, "Waiting for an earlier run to end.")
        if not self.engine_up:
            return Seen(run, Progress.QUEUED, no_obstacle(False))
        if job.attempt:
            return Seen(run, Progress.RUNNING, activity=job.activity)
        if job.kind == runs.PROMPT_JOB:
            obstacle = self.gate.consulting_obstacle(job.need)
        else:
            obstacle = running.obstacle(self.gate) or self.no_slot
        if obstacle or not run.started_at:
            return Seen(run, Progress.QUEUED, obstacle or no_obstacle(True))
        return Seen(run, Progress.RUNNING)


def _failing() -> "ModelSelect[RoutineRun]":
    failed = RoutineRun.select(*LISTED_FIELDS, Routine).join(Routine, on=RoutineRun.routine).join(Project)
    return failed.where(Routine.failed_run_id > 0, Routine.failed_run_id == RoutineRun.id, ~Project.removed)


def _needs(limit: int) -> list[Need]:
    return [
        Need(
            *("routine", run.routine.subject, run.routine.project_id, Kind.FAILURE),
            headline=f"The routine “{run.routine.name}” failed",
            reason=run.reason,
            since=run.ended_at or 0,
            path=run.path,
            about=run,
        )
        for run in _failing().order_by(RoutineRun.ended_at).limit(limit)
    ]


needs.SOURCES.append(needs.of_rows(_failing, _needs))

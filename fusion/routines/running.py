"""The jobs of a run."""

import time
from collections.abc import Callable
from functools import partial

from peewee import ModelSelect

from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.pipeline import consulting, workplaces
from fusion.pipeline.run import ProjectRun
from fusion.routines import command_step, runs, steps
from fusion.routines.models import RUN_SUBJECT, RoutineRun
from fusion.routines.steps import Result, Work
from fusion.stop import OutOfTime, Stop
from fusion.store import events, projects
from fusion.store.projects import Project
from fusion.tasks.gate import Gate

STEPS_AT_ONCE = 8


def obstacle(gate: Gate) -> str | None:
    """What keeps a step that needs no model from starting."""
    return gate.pause or gate.disk_obstacle


def _run_step(place: ProjectRun) -> Conclusion:
    job = place.attempt.job
    with place.attempt.transaction():
        run = _run_of(job)
        row = runs.current_step(run)
        row.started_at = row.started_at or time.time()
        run.started_at = run.started_at or row.started_at
        row.save()
        run.save()
        place.attempt.announce_progress()
    kind = steps.kind_of(row.definition["type"])
    step = kind.schema.parse(row.definition)
    act = partial(kind.run, step, Work(place, run, row))
    result = act() if kind.keeps_time else _within(step.timeout, place.attempt.stop, act)
    return lambda: runs.finish_step(_run_of(job), result)


def _within(seconds: int, stop: Stop, act: Callable[[], Result]) -> Result:
    try:
        with stop.after(seconds):
            return act()
    except OutOfTime:
        return Result(problem=f"It timed out after {seconds} s.")


def _step_failed(job: Job, reason: str) -> None:
    run = _run_of(job)
    runs.finish_step(run, Result(runs.current_step(run).output, reason))


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    waiting = {job.project_id for job in due.select(Job.project_id).distinct()}
    free = [each.id for each in projects.every() if each.id in waiting and not obstacle(Gate(each, now))]
    return due.where(Job.project_id.in_(free)).order_by(Job.id).get_or_none()


def _tidy(attempt: Attempt) -> Conclusion:
    command_step.put_away(place := _place(attempt))
    workplaces.put_away(place)
    return partial(_pass_turn, attempt.job)


def _tidy_failed(job: Job, reason: str) -> None:
    events.record("routine:untidy", f"A routine's checkout could not be removed. {reason}", job.project_id, job.subject)
    _pass_turn(job)


def _pass_turn(job: Job) -> None:
    run = _run_of(job)
    run.has_turn = False
    run.save()
    runs.give_turns(run.routine)


def _place(attempt: Attempt) -> ProjectRun:
    return ProjectRun(attempt, Project.get_by_id(attempt.job.project_id))


def _run_of(job: Job) -> RoutineRun:
    return RoutineRun.get_by_id(job.subject.removeprefix(RUN_SUBJECT))


JOB_KINDS = (
    JobKind(
        runs.STEP_JOB,
        lambda attempt: _run_step(_place(attempt)),
        _step_failed,
        _admit,
        timeout=3 * steps.LONGEST_TIMEOUT,  # Set-up has a limit of its own, as high as a step's.
        most_at_once=STEPS_AT_ONCE,
    ),
    consulting.job_kind(runs.PROMPT_JOB, _run_step, failed=_step_failed),
    JobKind(runs.TIDY_JOB, _tidy, _tidy_failed, timeout=1800, most_at_once=2),
)

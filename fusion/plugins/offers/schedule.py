"""Plugins' scheduled jobs. One that has missed its times runs once."""

from contextlib import suppress

from fusion.cron import Cron
from fusion.engine import jobs, schedules
from fusion.engine.engine import JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.engine.schedules import Firing, Schedule
from fusion.errors import BadInput
from fusion.plugins import marks, running
from fusion.plugins.instance import Failed, Instance
from fusion.plugins.models import Plugin

ACTION = "plugin-job"


def of(instance: Instance) -> dict[str, marks.Job]:
    found = {mark.name: mark for mark in instance.marked(marks.Job)}
    for mark in found.values():
        try:
            Cron(mark.cron).check()
        except BadInput as problem:
            raise Failed(f"The job {mark.name} cannot run at “{mark.cron}”. {problem}") from None
    return found


def follow(row: Plugin, instance: Instance | None) -> None:
    """The caller holds the transaction."""
    wanted = {f"{row.id}:{name}": mark for name, mark in instance.offered["jobs"].items()} if instance else {}
    ours = Schedule.select().where(Schedule.action == ACTION, Schedule.subject.startswith(f"{row.id}:"))
    for gone in [each.subject for each in ours if each.subject not in wanted]:
        schedules.drop(ACTION, gone)
        jobs.cancel(f"{ACTION}:{gone}")
    for subject, mark in wanted.items():
        schedules.put(ACTION, subject, row.project_id, Cron(mark.cron), catch_up=1)


def _fire(firing: Firing) -> None:
    if firing.times and (row := Plugin.with_id(firing.subject.partition(":")[0])):
        jobs.ensure(ACTION, f"{ACTION}:{firing.subject}", firing.project_id, pin=row.label)


def _run(attempt: Attempt) -> None:
    _, row_id, name = attempt.job.subject.split(":")
    if (instance := running.with_id(int(row_id))) and (mark := instance.offered["jobs"].get(name)):
        with suppress(Failed):
            instance.guarded(f"The job {name}", instance.bound(mark), mark.seconds, attempt.stop)


def _failed(job: Job, reason: str) -> None:
    if instance := running.with_id(int(job.subject.split(":")[1])):
        instance.mark(reason)


schedules.ACTIONS[ACTION] = _fire
JOB_KIND = JobKind(ACTION, _run, _failed, most_at_once=8)

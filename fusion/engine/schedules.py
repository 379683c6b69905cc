"""The one scheduler. A schedule is a row and a job, and each of its times is handed to its action exactly once."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from peewee import CharField, DoubleField, IntegerField

from fusion.cron import Cron
from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.store import events, projects, settings
from fusion.store.database import Row, transaction

SCHEDULE_JOB = "schedule"
ON_TIME = 59  # A time that is noticed later than this was missed, as while the machine slept or Fusion was not running.
MOST_CAUGHT_UP = 10
AFTER_A_FAILURE = 3600


class Schedule(Row):
    key = CharField(primary_key=True)  # Its job's subject.
    action = CharField(index=True)
    subject = CharField()
    project_id = IntegerField(null=True)
    cron = CharField()
    timezone = CharField()
    catch_up = IntegerField()  # How many missed times are made up for. They are the latest.
    due_at = DoubleField()


@dataclass(frozen=True)
class Firing:
    subject: str
    project_id: int | None
    times: list[float]
    """To run for, the oldest first. There may be none."""
    skipped_since: float | None
    """The first of the missed times that are not made up for."""


ACTIONS: dict[str, Callable[[Firing], None]] = {}
"""Each is called in the transaction that moves its schedule on, so it should do no more than queue a job."""

HAS_EFFECT: dict[str, Callable[[], bool]] = {}
"""For a setting's schedule whose work another setting can turn off."""


def put(action: str, subject: str, project_id: int | None, cron: Cron, *, catch_up: int) -> None:
    """A schedule whose times stay the same keeps its place, and so what it has missed."""
    key = _key(action, subject)
    with transaction():
        old = Schedule.get_or_none(Schedule.key == key)
        if old and Cron(old.cron, old.timezone) == cron:
            Schedule.update(catch_up=min(catch_up, MOST_CAUGHT_UP)).where(Schedule.key == key).execute()
            return
        cron.check()
        drop(action, subject)
        schedule = Schedule.create(
            key=key,
            action=action,
            subject=subject,
            project_id=project_id,
            cron=cron.expression,
            timezone=cron.timezone,
            catch_up=min(catch_up, MOST_CAUGHT_UP),
            due_at=next(cron.after(time.time())),
        )
        _wait(schedule)


def drop(action: str, subject: str) -> None:
    with transaction():
        Schedule.delete().where(Schedule.key == _key(action, subject)).execute()
        jobs.cancel(_key(action, subject))


def due_at(action: str, subject: str) -> float | None:
    found: float | None = Schedule.select(Schedule.due_at).where(Schedule.key == _key(action, subject)).scalar()
    return found


def follow_settings(keys: Collection[str] = settings.SCHEDULES) -> None:
    """A setting of the type CronText is a schedule, whose action has the setting's key. It makes up for one miss."""
    every = {project: settings.resolve(project) for project in (None, *projects.every())}
    with transaction():
        for key in (key for key in settings.SCHEDULES if key in keys):
            is_global = settings.about(key).only is settings.Source.GLOBAL
            wanted = {each: found[key].value for each, found in every.items() if is_global == (each is None)}
            kept = {str(each.id) if each else "": each for each, expression in wanted.items() if expression}
            for gone in list(Schedule.select().where(Schedule.action == key, Schedule.subject.not_in(list(kept)))):
                drop(key, gone.subject)
            for subject, project in kept.items():
                put(key, subject, project.id if project else None, Cron(wanted[project]), catch_up=1)


def follow_projects() -> None:
    follow_settings([key for key in settings.SCHEDULES if settings.about(key).only is not settings.Source.GLOBAL])


def fire(key: str, now: float) -> None:
    """Hand over all that has come due by `now`, and wait for the next time. The caller holds the transaction."""
    schedule = Schedule.get_by_id(key)
    cron = Cron(schedule.cron, schedule.timezone)
    due = cron.last_between(schedule.due_at, now, MOST_CAUGHT_UP + 1)
    is_on_time = bool(due) and now - due[-1] <= ON_TIME
    times = due[::-1][: max(schedule.catch_up, is_on_time)][::-1]
    skipped_since = schedule.due_at if len(times) < len(due) else None
    ACTIONS[schedule.action](Firing(schedule.subject, schedule.project_id, times, skipped_since))
    schedule.due_at = next(cron.after(max(now, schedule.due_at - 1)))
    schedule.save()
    _wait(schedule)


def _key(action: str, subject: str) -> str:
    return f"{SCHEDULE_JOB}:{action}:{subject}"


def _wait(schedule: Schedule, at: float = 0) -> None:
    jobs.cancel(schedule.key)
    jobs.enqueue(SCHEDULE_JOB, schedule.key, schedule.project_id, at=at or schedule.due_at)


def _run(attempt: Attempt) -> Conclusion:
    key = attempt.job.subject
    return partial(fire, key, max(time.time(), Schedule.get_by_id(key).due_at))


def _fail(job: Job, reason: str) -> None:
    if schedule := Schedule.get_or_none(Schedule.key == job.subject):
        text = f"The schedule {schedule.action} could not start its work, and tries again in an hour. {reason}"
        events.record("schedule:failed", text, schedule.project_id)
        _wait(schedule, time.time() + AFTER_A_FAILURE)


JOB_KIND = JobKind(SCHEDULE_JOB, _run, _fail, timeout=60)

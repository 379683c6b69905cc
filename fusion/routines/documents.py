"""Routines and runs as JSON, the same for the API and for `--json`."""

import time
from itertools import islice
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from fusion.cron import Cron
from fusion.routines import models, overview
from fusion.routines.models import MissedRuns, Overlap, Progress, Trigger
from fusion.routines.overview import BuiltIn, Listed, Seen
from fusion.tasks.documents import timestamp, timestamp_if
from fusion.tasks.shapes import fill

TIMES_SHOWN = 5


class RoutineTrigger(TypedDict):
    """`secret` is there only in the reply to the request for which Fusion made it."""

    type: Trigger
    cron: NotRequired[str]
    timezone: NotRequired[str]
    secret: NotRequired[str]


class ListedRoutineRun(TypedDict):
    """`times` is above 1 where runs were skipped one after another."""

    id: int
    routineId: int
    trigger: Trigger
    status: Progress
    reason: str
    activity: str
    times: int
    commit: str | None
    scheduledFor: str | None
    createdAt: str
    startedAt: str | None
    endedAt: str | None


class RoutineStepResult(TypedDict):
    type: str
    definition: dict[str, Any]
    status: Progress
    reason: str
    output: str
    taskId: str | None
    startedAt: str | None
    endedAt: str | None


class RoutineRun(ListedRoutineRun):
    steps: list[RoutineStepResult]


class Routine(TypedDict):
    """`failing` is true while it is in the inbox."""

    id: int
    projectId: int
    name: str
    trigger: RoutineTrigger
    steps: list[dict[str, Any]]
    overlap: Overlap
    missedRuns: MissedRuns
    enabled: bool
    trusted: bool
    deleted: bool
    failing: bool
    inWords: str
    nextRunAt: str | None
    lastRun: ListedRoutineRun | None


class RoutineDelivery(TypedDict):
    runId: int
    status: Literal["accepted", "repeated"]


class CronTimes(TypedDict):
    inWords: str
    timezone: str
    next: list[str]


class BuiltInSchedule(CronTimes):
    setting: str
    label: str
    cron: str


def routine(row: models.Routine, made_secret: str | None = None) -> Routine:
    shown = listed(overview.described(row.project, [row])[0])
    if made_secret:
        shown["trigger"]["secret"] = made_secret
    return shown


def listed(item: Listed) -> Routine:
    row, trigger = item.routine, RoutineTrigger(type=Trigger(item.routine.trigger))
    if row.cron:
        trigger |= {"cron": row.expression, "timezone": row.timezone}
    derived = {"failing": bool(row.failed_run_id), "inWords": row.in_words, "nextRunAt": timestamp_if(item.next_at)}
    return fill(Routine, row, trigger=trigger, lastRun=item.latest and listed_run(item.latest), **derived)


def run(row: models.RoutineRun) -> RoutineRun:
    (seen,) = overview.seen(row.routine.project, [row])
    steps = [
        fill(RoutineStepResult, each, type=each.definition["type"], status=seen.status_of(each), **_span(each))
        for each in row.steps()
    ]
    return RoutineRun(**listed_run(seen), steps=steps)


def listed_run(seen: Seen) -> ListedRoutineRun:
    times = {"createdAt": timestamp(seen.run.created_at), "scheduledFor": timestamp_if(seen.run.scheduled_for)}
    now = {"status": seen.status, "reason": seen.reason, "activity": seen.activity}
    return fill(ListedRoutineRun, seen.run, **now, **times, **_span(seen.run))


def next_times(cron: Cron) -> list[float]:
    cron.check()
    return list(islice(cron.after(time.time()), TIMES_SHOWN))


def cron_times(cron: Cron) -> CronTimes:
    return CronTimes(next=list(map(timestamp, next_times(cron))), inWords=cron.in_words, timezone=str(cron.zone))


def built_in(each: BuiltIn) -> BuiltInSchedule:
    return BuiltInSchedule(setting=each.setting, label=each.label, cron=each.cron.expression, **cron_times(each.cron))


def _span(row: models.RoutineRun | models.RoutineStep) -> dict[str, str | None]:
    return {"startedAt": timestamp_if(row.started_at), "endedAt": timestamp_if(row.ended_at)}

"""Starting, stopping and listing runs. A project has at most one that has not ended."""

import time

from peewee import ModelSelect

from fusion.engine import schedules
from fusion.engine.schedules import Firing
from fusion.errors import NotFound, WrongState
from fusion.insights.models import SUBJECT, InsightRun, RunOutcome
from fusion.insights.schemas import NewInsightRun
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import consultations, needs
from fusion.tasks.consultations import Consultation
from fusion.tasks.needs import Need
from fusion.text import one_line

JOB = "insights"
SCHEDULE = "insightsSchedule"


def find(run_id: int) -> InsightRun:
    found = InsightRun.with_id(min(run_id, 2**31))
    if not found or found.project.removed:
        raise NotFound(f"There is no insights run {one_line(str(run_id), 20)}.", "RUN_NOT_FOUND")
    return found


def id_in(subject: str) -> int:
    return int(subject.removeprefix(SUBJECT))


def listing(project: Project, *, after: int = 0, limit: int) -> list[InsightRun]:
    """The newest first. `after` is the id of the last one seen."""
    query = InsightRun.select().where(InsightRun.project == project)
    return list((query.where(InsightRun.id < after) if after else query).order_by(InsightRun.id.desc()).limit(limit))


def latest(project: Project) -> InsightRun | None:
    return next(iter(listing(project, limit=1)), None)


def next_due(project: Project) -> float | None:
    return schedules.due_at(SCHEDULE, str(project.id))


def start(project: Project, new: NewInsightRun) -> InsightRun:
    """It takes the place of one that has failed."""
    with transaction():
        if (last := latest(project)) and not last.outcome:
            if not _failure(last):
                raise WrongState(f"Run {last.id} is under way. Wait for it, or cancel it.", "RUN_UNDER_WAY")
            cancel(last.id)
        run = InsightRun.create(project=project, focus=new.focus)
        consultations.begin(JOB, run.subject, project.id)
        events.record("insights:started", "Began to look for insights.", project.id, run.subject)
    return run


def cancel(run_id: int) -> InsightRun:
    with transaction():
        run = find(run_id)
        if run.outcome and run.outcome != RunOutcome.CANCELLED:
            raise WrongState(f"Run {run.id} has ended, so there is nothing to cancel.", "RUN_ENDED")
        if not run.outcome:
            failure = _failure(run)
            consultations.cancel(run.subject)
            end(run, RunOutcome.CANCELLED, f"It had failed. {failure.reason}" if failure else "")
            events.record("insights:cancelled", "Stopped looking for insights.", run.project_id, run.subject)
    return run


def retry(run_id: int) -> InsightRun:
    with transaction():
        run = find(run_id)
        consultations.retry(run.subject)
        events.record("insights:retried", "Went on looking for insights.", run.project_id, run.subject)
    return run


def end(run: InsightRun, outcome: RunOutcome, summary: str) -> None:
    run.outcome, run.summary, run.ended_at = outcome, summary, time.time()
    run.save()
    announce(Change(run.project_id, run.subject))


def _on_schedule(firing: Firing) -> None:
    """A failed run waits for a person, or each time would pay for the same failure. Skipped times share one row."""
    project = Project.get_by_id(firing.project_id)
    last = latest(project)
    if not firing.times or (last and not last.outcome):
        return
    run = last if last and last.outcome == RunOutcome.SKIPPED else InsightRun(project=project, scheduled=True)
    run.outcome, run.started_at, run.ended_at, run.basis, run.summary = None, time.time(), None, "", ""
    run.save()
    consultations.begin(JOB, run.subject, project.id)


def _failure(run: InsightRun) -> Consultation | None:
    return Consultation.get_or_none(Consultation.subject == run.subject, Consultation.ask.is_null(False))


def _failed() -> "ModelSelect[Consultation]":
    query = Consultation.select().join(Project, on=Consultation.project_id == Project.id)
    return query.where(Consultation.ask > "", Consultation.kind == JOB, ~Project.removed)


def _needs(limit: int) -> list[Need]:
    return [
        Need(
            *("insights", each.subject, each.project_id, needs.Kind.FAILURE, "Looking for insights", each.reason),
            since=each.failed_at,
            path=(path := InsightRun(id=id_in(each.subject)).path),
            about=(path, each.reason),
        )
        for each in _failed().order_by(Consultation.failed_at).limit(limit)
    ]


schedules.ACTIONS[SCHEDULE] = _on_schedule
needs.SOURCES.append(needs.of_rows(_failed, _needs))

"""A run's life. Every change of status goes through `move`, whoever asks for it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fusion.engine import jobs
from fusion.errors import NotFound, WrongState
from fusion.research import providers
from fusion.research.models import (
    FAILURES,
    MOST_ATTEMPTS,
    UNDER_WAY,
    ResearchRun,
    ResearchSource,
    RunStatus,
    SourceStatus,
)
from fusion.research.schemas import NewResearch, ResearchChanges, ResearchStatusChange
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.tasks import consultations
from fusion.text import one_line, printable

JOB = "research"
CANCEL_JOB = "research-cancel"

_FOLLOWS: dict[RunStatus, tuple[RunStatus, ...]] = {
    **dict.fromkeys((RunStatus.RUNNING, RunStatus.CANCELLING, RunStatus.COMPLETED, *FAILURES), UNDER_WAY),
    RunStatus.CANCELLED: (RunStatus.CANCELLING,),
    RunStatus.RETRY_EXHAUSTED: FAILURES,
}
_EVENTS = {RunStatus.CANCELLING: "cancel_requested", RunStatus.RETRY_WAITING: "retry_scheduled"}
_EXHAUSTED = f"All {MOST_ATTEMPTS} attempts are used up. Start a new run."


class InvalidTransition(WrongState):
    code = "INVALID_TRANSITION"


def find(run_id: int, *, deleted_too: bool = False) -> ResearchRun:
    run = ResearchRun.with_id(min(run_id, 2**31))
    if not run or (run.deleted and not deleted_too):
        raise NotFound(f"There is no research run {one_line(str(run_id), 20)}.", "RUN_NOT_FOUND")
    return run


@contextmanager
def changing(run_id: int) -> Iterator[ResearchRun]:
    with transaction():
        run = find(run_id)
        yield run
        run.save()


def start(project: Project, new: NewResearch, *, asked_by: str | None = None) -> ResearchRun:
    chosen = [providers.named(name, project.id).name for name in dict.fromkeys(new.providers)]
    asked = {"query": new.query, "providers": chosen, "tags": new.tags, "asked_by": asked_by}
    return _queue(RunStatus.QUEUED, f"Asked: {one_line(new.query)}", project=project, **asked)


def edit(run_id: int, changes: ResearchChanges) -> ResearchRun:
    with changing(run_id) as run:
        if changes.query not in (None, run.query) and (run.status != RunStatus.QUEUED or run.phase):
            raise InvalidTransition(f"Run {run.id} has begun, so its question stays. Start a new run.")
        for name, value in changes.model_dump(exclude_none=True).items():
            setattr(run, name, value)
        note(run, "edited", "Edited.")
    return run


def cancel(run_id: int) -> ResearchRun:
    """A subject's jobs never overlap, so the one that marks it cancelled runs once any work on it has stopped."""
    with changing(run_id) as run:
        if run.status != RunStatus.CANCELLING:
            move(run, RunStatus.CANCELLING, "Asked to stop.")
            jobs.enqueue(CANCEL_JOB, run.subject, run.project_id)
    return run


def retry(run_id: int) -> ResearchRun:
    """A new run. All that stem from one question share its attempts, and only one of them is under way at a time."""
    with changing(run_id) as run:
        if run.status not in (*FAILURES, RunStatus.RETRY_EXHAUSTED):
            raise InvalidTransition(f"Run {run.id} is {run.status}. Only one that failed or timed out can be retried.")
        if run.refused:
            advice = "Trying again cannot mend this. Mend it, and start a new run."
            raise WrongState(f"{run.reason} {advice}", "NON_RETRYABLE_PROVIDER_ERROR")
        latest = latest_attempt(run)
        if latest.status in UNDER_WAY:
            return latest
        if latest.attempt < MOST_ATTEMPTS:
            same = {name: getattr(run, name) for name in ("project", "query", "providers", "tags", "asked_by")}
            attempt, first = latest.attempt + 1, run.retry_of or run.id
            said = f"Attempt {attempt} of {MOST_ATTEMPTS}, after run {run.id}."
            again = _queue(RunStatus.RETRY_WAITING, said, attempt=attempt, retry_of=first, **same)
            note(run, "retried", f"Tried again as run {again.id}.")
            return again
        if run.status in FAILURES:
            move(run, RunStatus.RETRY_EXHAUSTED, f"{run.reason} {_EXHAUSTED}")
    raise WrongState(_EXHAUSTED, "RETRY_EXHAUSTED")  # Only now, so that the new status is kept.


def latest_attempt(run: ResearchRun) -> ResearchRun:
    retries = ResearchRun.select().where(ResearchRun.retry_of == (run.retry_of or run.id))
    return retries.order_by(ResearchRun.id.desc()).get_or_none() or run


def set_status(run_id: int, change: ResearchStatusChange) -> ResearchRun:
    """For a program that does the research itself. With `running` it takes the run over from the engine."""
    if change.status in (RunStatus.CANCELLING, RunStatus.CANCELLED):
        return cancel(run_id)
    with changing(run_id) as run:
        if change.status == RunStatus.RETRY_EXHAUSTED:
            raise InvalidTransition("A run becomes retry_exhausted only when a retry of it is refused.")
        move(run, change.status, printable(change.reason) or f"Marked as {change.status}.")
        consultations.cancel(run.subject)
    return run


def comment(run_id: int, text: str) -> Event:
    with changing(run_id) as run:
        note(run, "note", text)
        return events.latest(run.subject, 1)[0]


def delete(run_id: int) -> ResearchRun:
    with transaction():
        if find(run_id).status in UNDER_WAY:
            cancel(run_id)
        with changing(run_id) as run:
            run.deleted = True
            note(run, "deleted", "Deleted.")
    return run


def restore(run_id: int) -> ResearchRun:
    with transaction():
        if (run := find(run_id, deleted_too=True)).deleted:
            run.deleted = False
            run.save()
            note(run, "restored", "Restored.")
    return run


def move(run: ResearchRun, status: RunStatus, text: str) -> None:
    if run.status not in _FOLLOWS.get(status, ()):
        raise InvalidTransition(f"Run {run.id} is {run.status}, so it cannot become {status}.")
    run.status = status
    if status != RunStatus.RUNNING:
        consultations.cancel(run.subject)  # This also keeps a mended setting from starting a failed run again.
        unfetched = (ResearchSource.run == run, ResearchSource.status == SourceStatus.PENDING)
        ResearchSource.update(status=SourceStatus.FAILED, error="The run ended first.").where(*unfetched).execute()
    if run.finished:
        run.reason, run.ended_at = "" if status == RunStatus.COMPLETED else text, run.ended_at or time.time()
    run.save()
    _announce(run, text)


def note(run: ResearchRun, what: str, text: str, **data: Any) -> None:
    events.record(f"research:{what}", text, run.project_id, run.subject, **data)


def _queue(status: RunStatus, text: str, project: Project, **fields: Any) -> ResearchRun:
    if not settings.of(project).research_enabled:
        raise WrongState(f"Research is off in {project.name}. Turn on the setting researchEnabled.", "RESEARCH_OFF")
    with transaction():
        run = ResearchRun.create(status=status, project=project, **fields)
        consultations.begin(JOB, run.subject, run.project_id)
        _announce(run, text)
    return run


def _announce(run: ResearchRun, text: str) -> None:
    note(run, _EVENTS.get(RunStatus(run.status), run.status), text, status=run.status, title=one_line(run.query))

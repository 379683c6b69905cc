"""Listing runs, and saying why one is not moving."""

from collections.abc import Sequence
from typing import Any

from peewee import fn

from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.research import runs
from fusion.research.models import ResearchRun, RunStatus
from fusion.research.schemas import ResearchFilter
from fusion.store import settings
from fusion.store.database import has_words
from fusion.store.projects import Project
from fusion.tasks import consultations
from fusion.tasks.standing import no_obstacle
from fusion.text import counted

ABOUT_TO_START = no_obstacle(True)

_FACTS = [field for field in ResearchRun._meta.sorted_fields if field.name != "findings"]


def listing(project: Project, wanted: ResearchFilter, *, after: int = 0, limit: int) -> list[ResearchRun]:
    """The newest first, without their findings."""
    found = ResearchRun.select(*_FACTS).where(ResearchRun.project == project, ~ResearchRun.deleted)
    if wanted.status:
        found = found.where(ResearchRun.status == wanted.status)
    for condition in has_words(wanted.q, ResearchRun.query, ResearchRun.summary, ResearchRun.tags.cast("text")):
        found = found.where(condition)
    return list((found.where(ResearchRun.id < after) if after else found).order_by(ResearchRun.id.desc()).limit(limit))


def counts(project: Project) -> dict[str, int]:
    ours = ResearchRun.select(ResearchRun.status, fn.COUNT(ResearchRun.id)).group_by(ResearchRun.status)
    rows: Any = ours.where(ResearchRun.project == project, ~ResearchRun.deleted).tuples()
    found = dict(rows)
    return {status: found.get(status, 0) for status in RunStatus}


def reasons(project: Project, rows: Sequence[ResearchRun]) -> dict[int, str]:
    """Why each waits, or why it ended without results. It is empty for one that is at work or completed."""
    found = {each.id: each.reason for each in rows}
    if unfinished := [each for each in rows if not each.finished]:
        stands, crowded = consultations.standings(project, [each.subject for each in unfinished]), crowding()
        stopping = "" if engine_is_up() else no_obstacle(False)
        for run in unfinished:
            reason = stands[run.subject].reason if run.subject in stands else ""
            found[run.id] = (crowded or reason) if reason == ABOUT_TO_START else reason
            if run.status == RunStatus.CANCELLING:
                found[run.id] = stopping
    return found


def reason(run: ResearchRun) -> str:
    return reasons(run.project, [run])[run.id]


def crowding() -> str | None:
    """A sentence, if no further run may start."""
    most = settings.of(None).research_max_concurrent
    if Job.select().where(Job.kind == runs.JOB, Job.attempt > "").count() < most:
        return None
    return f"Waiting for its turn: researchMaxConcurrent allows {counted(most, 'run')} at once."

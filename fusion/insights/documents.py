"""Insights and runs as JSON, the same for the API, for `--json` and for MCP."""

from collections.abc import Sequence
from typing import Literal

from peewee import fn
from typing_extensions import TypedDict

from fusion.harness.spending import known_cost
from fusion.harness.transcript import ModelCall
from fusion.insights import models
from fusion.insights.models import Category, Impact, InsightStatus
from fusion.store.database import db
from fusion.store.projects import Project
from fusion.tasks import consultations
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.tasks.standing import Standing, Status


class CitedFile(TypedDict):
    path: str
    line: int | None


class Insight(TypedDict):
    """`files`, `tasks` and `quotes` (from memory) are its evidence. `taskId` is the task that it became."""

    id: int
    projectId: int
    status: InsightStatus
    category: Category
    impact: Impact
    title: str
    detail: str
    suggestion: str
    files: list[CitedFile]
    tasks: list[str]
    quotes: list[str]
    taskId: str | None
    timesFound: int
    firstFoundAt: str
    lastFoundAt: str


class InsightRun(TypedDict):
    """`added` and `repeated` are ids of insights. `cost` is in dollars, and null if no call's price is known."""

    id: int
    projectId: int
    status: Literal["queued", "running", "failed", "done", "skipped", "cancelled"]
    reason: str
    activity: str
    scheduled: bool
    focus: str
    result: str
    summary: str
    added: list[int]
    repeated: list[int]
    dropped: int
    calls: int
    unpricedCalls: int
    cost: float | None
    startedAt: str
    endedAt: str | None


def insight(row: models.Insight) -> Insight:
    return fill(Insight, row, firstFoundAt=timestamp(row.first_found_at), lastFoundAt=timestamp(row.last_found_at))


def runs(project: Project, rows: Sequence[models.InsightRun]) -> list[InsightRun]:
    subjects = [row.subject for row in rows]
    stands, count = consultations.standings(project, subjects), fn.COUNT(ModelCall.id)
    spent = ModelCall.select(ModelCall.subject, count, count - fn.COUNT(ModelCall.cost), fn.SUM(ModelCall.cost))
    totals = {
        name: rest
        for name, *rest in db.execute(spent.where(ModelCall.subject.in_(subjects)).group_by(ModelCall.subject))
    }

    def document(row: models.InsightRun) -> InsightRun:
        # One that has no job any more has ended since its row was read.
        standing = stands.get(row.subject, Standing(Status.RUNNING))
        calls, unpriced, dollars = totals.get(row.subject, (0, 0, 0))
        return fill(
            InsightRun,
            row,
            status=row.outcome or standing.status,
            reason=standing.reason,
            activity=standing.activity,
            calls=calls,
            unpricedCalls=unpriced,
            cost=known_cost(dollars or 0, calls, unpriced),
            startedAt=timestamp(row.started_at),
            endedAt=row.ended_at and timestamp(row.ended_at),
        )

    return [document(row) for row in rows]


def run(row: models.InsightRun) -> InsightRun:
    return runs(row.project, [row])[0]

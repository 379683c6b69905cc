import time

from flask import Blueprint
from typing_extensions import TypedDict

from fusion.api import exchange
from fusion.api.exchange import Paged
from fusion.overview import health
from fusion.tasks import bulk, documents, needs, shapes
from fusion.tasks.bulk import Bulk
from fusion.tasks.shapes import fill

routes = Blueprint("overview", __name__)


class Need(TypedDict):
    id: str
    source: str
    projectId: int | None
    kind: needs.Kind
    title: str
    reason: str
    path: str


class ProjectHealth(shapes.Project):
    needsYou: int
    running: int
    queued: int
    landedThisWeek: int
    dollarsToday: float | None
    problems: list[str]


class BulkResult(TypedDict):
    """`refused` gives the reason for each task."""

    changed: list[str]
    refused: dict[str, str]


@routes.get("/inbox")
def inbox() -> Paged[Need]:
    """List all that waits for a person, in any project, the longest wait first."""
    return exchange.paged_by_offset(
        lambda start, most: needs.oldest(start + most)[start:], lambda each: fill(Need, each, title=each.headline)
    )


@routes.get("/overview")
def overview() -> list[ProjectHealth]:
    """Say how each project is doing."""
    return [
        fill(ProjectHealth, each, **documents.project(each.project), dollarsToday=each.today.dollars)
        for each in health.of_all(time.time())
    ]


@routes.post("/tasks/bulk")
def act_on_many(body: Bulk) -> BulkResult:
    """Do one thing to many tasks."""
    return fill(BulkResult, bulk.apply(body))

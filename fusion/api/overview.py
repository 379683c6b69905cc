import time
from dataclasses import asdict

from flask import Blueprint

from fusion.api import exchange
from fusion.overview import health
from fusion.tasks import bulk, documents, needs
from fusion.tasks.bulk import Bulk
from fusion.tasks.documents import Document

routes = Blueprint("overview", __name__)


@routes.get("/inbox")
def inbox() -> list[Document]:
    """All that waits for a person, in any project, the longest wait first."""
    return [
        {
            "id": need.id,
            "source": need.source,
            "projectId": need.project_id,
            "kind": need.kind,
            "title": need.headline,
            "reason": need.reason,
            "path": need.path,
        }
        for need in needs.oldest(exchange.limit())
    ]


@routes.get("/overview")
def overview() -> list[Document]:
    """How each project is doing."""
    return [
        {
            **documents.project(each.project),
            "needsYou": each.needs_you,
            "running": each.running,
            "queued": each.queued,
            "landedThisWeek": each.landed_this_week,
            "dollarsToday": each.today.dollars,
            "problems": each.problems,
        }
        for each in health.of_all(time.time())
    ]


@routes.post("/tasks/bulk")
def act_on_many() -> Document:
    """Do one thing to many tasks."""
    return asdict(bulk.apply(Bulk.parse(exchange.body())))

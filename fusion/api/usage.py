import time

from flask import Blueprint, request
from pydantic import Field

from fusion.inputs import Query
from fusion.store.projects import Project
from fusion.usage import documents, report

routes = Blueprint("usage", __name__)


class Period(Query):
    days: int = Field(report.USUAL_DAYS, ge=1, le=report.MOST_DAYS, description="Today is the last of them.")


@routes.get("/usage")
def show(project: Project, query: Period) -> documents.UsageReport:
    """Report a project's spending, tokens and results."""
    return documents.usage(report.of(project, query.days, time.time()))


def days() -> int:
    return Period.parse(request.args.to_dict()).days

from flask import Blueprint

from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.insights import documents, insights, runs
from fusion.insights.documents import Insight, InsightRun
from fusion.insights.schemas import Filters, InsightChanges, NewInsightRun
from fusion.store.projects import Project

routes = Blueprint("insights", __name__)


@routes.get("/insights")
def index(project: Project, query: Filters) -> Paged[Insight]:
    """List a project's insights, the newest first."""
    found = insights.listing(project, query, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.insight(each) for each in found], [each.id for each in found])


@routes.get("/insights/<int:insight_id>")
def show(insight_id: int) -> Insight:
    """Show an insight."""
    return documents.insight(insights.find(insight_id))


@routes.patch("/insights/<int:insight_id>")
def change(insight_id: int, body: InsightChanges) -> Insight:
    """Confirm, dismiss, archive or reopen an insight."""
    return documents.insight(insights.set_status(insight_id, body.status))


@routes.post("/insights/<int:insight_id>/task")
def make_task(insight_id: int) -> Insight:
    """Turn an insight into a task, once."""
    return documents.insight(insights.make_task(insight_id))


@routes.get("/insights/runs")
def list_runs(project: Project) -> Paged[InsightRun]:
    """List a project's insights runs, the newest first."""
    found = runs.listing(project, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged(documents.runs(project, found), [each.id for each in found])


@routes.post("/insights/runs")
def start(project: Project, body: NewInsightRun) -> Created[InsightRun]:
    """Look for insights.

    It is refused while another run is under way, and takes the place of one that has failed.
    """
    return documents.run(runs.start(project, body)), 201


@routes.get("/insights/runs/<int:run_id>")
def show_run(run_id: int) -> InsightRun:
    """Show an insights run, with its progress and cost."""
    return documents.run(runs.find(run_id))


@routes.post("/insights/runs/<int:run_id>/cancel")
def cancel(run_id: int) -> InsightRun:
    """Cancel an insights run."""
    return documents.run(runs.cancel(run_id))


@routes.post("/insights/runs/<int:run_id>/retry")
def retry(run_id: int) -> InsightRun:
    """Go on with an insights run that has failed."""
    return documents.run(runs.retry(run_id))

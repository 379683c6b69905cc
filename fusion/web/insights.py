"""The pages and forms of insights and their runs."""

from collections.abc import Sequence

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.api import exchange
from fusion.insights import documents, insights, runs
from fusion.insights.models import Category, Insight
from fusion.insights.schemas import Filters, InsightChanges, NewInsightRun
from fusion.store.projects import Project
from fusion.tasks import board
from fusion.tasks.models import Task
from fusion.web import replies, transcripts
from fusion.web.pages import Feed, Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

A_PAGE = 25

routes = Blueprint("insights", __name__, url_prefix="/insights")
_PARTS, _RUNS = "insights/parts.html", "insights/run_parts.html"


@live_page(routes, "")
def index() -> Page:
    project, filters = required_project(), Filters.parse(request.args.to_dict())
    found = insights.listing(project, filters, after=exchange.number("after"), limit=A_PAGE + 1)
    last, older = runs.latest(project), found[A_PAGE - 1].id if len(found) > A_PAGE else None
    regions: Regions = {
        "insights-run": part(_RUNS, "latest", project, last, last and documents.run(last), runs.next_due(project)),
        "insights-statuses": part(_PARTS, "statuses", filters, insights.counts(project, filters)),
        "insights": part(_PARTS, "listing", _drawn(project, found[:A_PAGE]), filters, bool(last), older),
    }
    context = {"filters": filters, "categories": list(Category)}
    return Page("insights/index.html", project, regions, lambda: context, last.subject if last else "")


@live_page(routes, "/<int:insight_id>")
def show(insight_id: int) -> Page:
    insight = insights.find(insight_id)
    regions: Regions = {"insights": _drawn(insight.project, [insight])}
    return Page("insights/show.html", insight.project, regions, lambda: {"insight": insight}, insight.task_id or "")


@live_page(routes, "/runs")
def list_runs() -> Page:
    project = required_project()
    found = runs.listing(project, after=exchange.number("after"), limit=A_PAGE + 1)
    shown = list(zip(found, documents.runs(project, found[:A_PAGE]), strict=False))
    regions: Regions = {"runs": part(_RUNS, "listing", shown, len(found) > A_PAGE)}
    return Page("insights/runs.html", project, regions, subject=found[0].subject if found else "")


@live_page(routes, "/runs/<int:run_id>")
def show_run(run_id: int) -> Page:
    run = runs.find(run_id)
    top, entries = transcripts.page(run.subject, expects_more=not run.outcome)
    regions: Regions = {
        "run": part(_RUNS, "whole", run, documents.run(run)),
        "insights": _drawn(run.project, insights.among([*run.added, *run.repeated])),
        "earlier": top,
        "entries": Feed(tuple(map(transcripts.drawn, entries))),
    }
    return Page("insights/run.html", run.project, regions, lambda: {"run": run}, run.subject)


@routes.post("/runs")
def start() -> ResponseReturnValue:
    runs.start(exchange.project(), NewInsightRun.parse(replies.form_fields()))
    return replies.stay()


@routes.post("/runs/<int:run_id>/<any(cancel, retry):verb>")
def steer(run_id: int, verb: str) -> ResponseReturnValue:
    (runs.cancel if verb == "cancel" else runs.retry)(run_id)
    return replies.stay()


@routes.post("/<int:insight_id>/status")
def set_status(insight_id: int) -> ResponseReturnValue:
    before, wanted = insights.find(insight_id).status, InsightChanges.parse(replies.form_fields()).status
    insights.set_status(insight_id, wanted)
    said = "Reopened." if wanted == "new" else f"{wanted.capitalize()}."
    return replies.stay(said, undo=Undo(request.path, {"status": before}))


@routes.post("/<int:insight_id>/task")
def make_task(insight_id: int) -> ResponseReturnValue:
    task_id = insights.make_task(insight_id).task_id
    return replies.stay(f"It is now {task_id}.", link=f"/tasks/{task_id}")


def _drawn(project: Project, found: Sequence[Insight]) -> Markup:
    became = Task.select().where(Task.id.in_([each.task_id for each in found if each.task_id]), ~Task.deleted)
    cards = {card.id: card for card in board.cards(project, list(became))}
    return Markup().join(part(_PARTS, "insight", each, cards.get(each.task_id or "")) for each in found)

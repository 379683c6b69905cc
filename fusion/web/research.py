"""The pages and forms of research."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.errors import BadInput
from fusion.research import documents, exports, findings, overview, providers, runs, sources
from fusion.research.models import ExportFormat, Phase
from fusion.research.providers import services
from fusion.research.schemas import FindingAsTask, NewResearch, ResearchFilter, SearchServiceValue
from fusion.store import events, settings
from fusion.web import replies
from fusion.web.pages import ROWS_A_PAGE, Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

routes = Blueprint("research", __name__, url_prefix="/research")
routes.add_app_template_filter(exports.link, "web_link")
_PARTS = "research/parts.html"


@live_page(routes, "")
def index() -> Page:
    project, wanted = required_project(), ResearchFilter.parse(request.args.to_dict())
    found = overview.listing(project, wanted, after=exchange.number("after"), limit=ROWS_A_PAGE + 1)
    shown, has_older = found[:ROWS_A_PAGE], len(found) > ROWS_A_PAGE
    is_on = settings.of(project).research_enabled
    regions: Regions = {
        "runs": part(_PARTS, "listing", shown, overview.reasons(project, shown), has_older, wanted, is_on),
        "services": part(_PARTS, "services", services.EVERY.values()),
    }
    offered = providers.EVERY.of(project.id).values()
    context = {"providers": offered, "usual": providers.USUAL, "wanted": wanted, "has_runs": found, "is_on": is_on}
    return Page("research/index.html", project, regions, lambda: context, subject="")


@live_page(routes, "/<int:run_id>")
def show(run_id: int) -> Page:
    row = runs.find(run_id, deleted_too=True)
    run = documents.run(row)
    regions: Regions = {
        "run-head": part(_PARTS, "head", row, run, ExportFormat),
        "run-now": part(_PARTS, "now", row, run, runs.latest_attempt(row), list(Phase)),
        "run-results": part("research/results.html", "results", run),
        "run-sources": part("research/results.html", "sources", run),
        "run-log": part(_PARTS, "log", events.latest(row.subject, ROWS_A_PAGE)[::-1]),
    }
    return Page("research/show.html", row.project, regions, lambda: {"run": row}, subject=row.subject)


@routes.get("/<int:run_id>/sources/<int:number>")
def source(run_id: int, number: int) -> ResponseReturnValue:
    run = runs.find(run_id)
    passage = {"start": exchange.number("start"), "end": exchange.number("end"), "finding": exchange.number("finding")}
    return render_template(
        "research/source.html", project=run.project, run=run, source=sources.find(run, number), **passage
    )


@routes.post("")
def start() -> ResponseReturnValue:
    if not (chosen := request.form.getlist("providers")):
        raise BadInput("Choose at least one place to look in.")
    new = NewResearch.parse({**replies.form_fields(), "providers": chosen})
    return replies.go(runs.start(exchange.project(), new).path)


@routes.post("/<int:run_id>/again")
def ask_again(run_id: int) -> ResponseReturnValue:
    run = runs.find(run_id)
    return replies.go(
        runs.start(run.project, NewResearch(query=run.query, providers=run.providers, tags=run.tags)).path
    )


@routes.post("/<int:run_id>/retry")
def retry(run_id: int) -> ResponseReturnValue:
    return replies.go(runs.retry(run_id).path)


@routes.post("/<int:run_id>/<any(cancel, restore):verb>")
def act(run_id: int, verb: str) -> ResponseReturnValue:
    (runs.cancel if verb == "cancel" else runs.restore)(run_id)
    return replies.stay()


@routes.post("/<int:run_id>/delete")
def delete(run_id: int) -> ResponseReturnValue:
    runs.delete(run_id)
    return replies.stay("Deleted.", undo=Undo(url_for(".act", run_id=run_id, verb="restore")))


@routes.post("/<int:run_id>/findings/<int:number>/task")
def make_task(run_id: int, number: int) -> ResponseReturnValue:
    task, _, is_new = findings.make_task(run_id, number, FindingAsTask())
    said = f"Created {task.id}. It waits until you start it." if is_new else f"This is {task.id} already."
    return replies.stay(said, link=f"/tasks/{task.id}")


@routes.post("/<int:run_id>/findings/<int:number>/enrich")
def enrich(run_id: int, number: int) -> ResponseReturnValue:
    task, _, is_new = findings.enrich(run_id, number, request.form.get("task", ""))
    return replies.stay(f"Added to {task.id}." if is_new else f"{task.id} has it already.", link=f"/tasks/{task.id}")


@routes.post("/services/<name>")
def save_service(name: str) -> ResponseReturnValue:
    value = SearchServiceValue.parse(replies.form_fields()).value
    services.save(name, value)
    return replies.go(url_for(".index", projectId=request.args.get("projectId")), "Saved." if value else "Forgotten.")

from flask import Blueprint, Response
from typing_extensions import TypedDict

from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.research import documents, exports, findings, overview, providers, runs, schemas, sources
from fusion.research.documents import FindingInTask, FoundSource, ListedResearch, Research, SavedExport
from fusion.research.providers import services
from fusion.store import events
from fusion.store.projects import Project
from fusion.tasks import documents as task_documents
from fusion.tasks import shapes
from fusion.tasks.shapes import fill

routes = Blueprint("research", __name__)


class Report(Response):
    """The type is that of the format which was asked for."""

    default_mimetype = "text/markdown"


class ResearchStats(TypedDict):
    total: int
    byStatus: dict[str, int]


class ResearchProvider(TypedDict):
    name: str
    label: str
    private: bool


class SearchService(TypedDict):
    """`source` is saved, environment or null. The key itself is never shown."""

    name: str
    label: str
    variable: str
    source: str | None


@routes.get("/research/runs")
def index(project: Project, query: schemas.ResearchFilter) -> Paged[ListedResearch]:
    """List a project's research runs, the newest first."""
    found = overview.listing(project, query, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged(documents.listed(project, found), [each.id for each in found])


@routes.get("/research/search")
def search(project: Project, query: schemas.ResearchFilter) -> Paged[ListedResearch]:
    """Search a project's research runs."""
    return index(project, query)


@routes.get("/research/stats")
def stats(project: Project) -> ResearchStats:
    """Count a project's research runs by status."""
    counts = overview.counts(project)
    return {"total": sum(counts.values()), "byStatus": counts}


@routes.post("/research/runs")
def start(project: Project, body: schemas.NewResearch) -> Created[Research]:
    """Start research on a question."""
    return documents.run(runs.start(project, body)), 201


@routes.get("/research/runs/<int:run_id>")
def show(run_id: int) -> Research:
    """Show a run with its sources and results."""
    return documents.run(runs.find(run_id))


@routes.patch("/research/runs/<int:run_id>")
def edit(run_id: int, body: schemas.ResearchChanges) -> Research:
    """Change a run's tags or question."""
    return documents.run(runs.edit(run_id, body))


@routes.delete("/research/runs/<int:run_id>")
def delete(run_id: int) -> Research:
    """Delete a run, cancelling it if it is under way."""
    return documents.run(runs.delete(run_id))


@routes.post("/research/runs/<int:run_id>/restore")
def restore(run_id: int) -> Research:
    """Bring back a deleted run."""
    return documents.run(runs.restore(run_id))


@routes.post("/research/runs/<int:run_id>/cancel")
def cancel(run_id: int) -> Research:
    """Stop a run that has not finished."""
    return documents.run(runs.cancel(run_id))


@routes.post("/research/runs/<int:run_id>/retry")
def retry(run_id: int) -> Research:
    """Try a run that failed or timed out again. The reply is the new run."""
    return documents.run(runs.retry(run_id))


@routes.patch("/research/runs/<int:run_id>/status")
def set_status(run_id: int, body: schemas.ResearchStatusChange) -> Research:
    """Take a run over from the engine, or end it."""
    return documents.run(runs.set_status(run_id, body))


@routes.get("/research/runs/<int:run_id>/events")
def log(run_id: int) -> Paged[shapes.Event]:
    """Read a run's log, the oldest first."""
    found = events.about(runs.find(run_id).subject, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([task_documents.event(each) for each in found], [each.id for each in found])


@routes.post("/research/runs/<int:run_id>/events")
def add_note(run_id: int, body: schemas.ResearchNote) -> Created[shapes.Event]:
    """Add a note to a run's log."""
    return task_documents.event(runs.comment(run_id, body.message)), 201


@routes.post("/research/runs/<int:run_id>/sources")
def add_source(run_id: int, body: schemas.NewResearchSource) -> Created[FoundSource]:
    """Supply a source."""
    return documents.source(sources.supply(run_id, body)), 201


@routes.get("/research/runs/<int:run_id>/sources/<int:source_id>")
def show_source(run_id: int, source_id: int) -> FoundSource:
    """Show a source with its stored text."""
    return documents.source_with_text(sources.find(runs.find(run_id), source_id))


@routes.patch("/research/runs/<int:run_id>/sources/<int:source_id>")
def edit_source(run_id: int, source_id: int, body: schemas.ResearchSourceChanges) -> FoundSource:
    """Change a source's title or text. The quotes are checked again."""
    return documents.source(sources.edit(run_id, source_id, body))


@routes.put("/research/runs/<int:run_id>/results")
def put_results(run_id: int, body: schemas.ClaimedResults) -> Research:
    """Replace a run's results. Their quotes are checked like a model's."""
    return documents.run(sources.put_results(run_id, body))


@routes.get("/research/runs/<int:run_id>/export")
def download(run_id: int, query: schemas.ResearchExportChoice) -> Report:
    """Download a run as Markdown, JSON, HTML or PDF."""
    file = exports.render(runs.find(run_id), query.format)
    return Report(
        file.data, mimetype=file.media_type, headers={"Content-Disposition": f"attachment; filename={file.name}"}
    )


@routes.post("/research/runs/<int:run_id>/exports")
def save_export(run_id: int, body: schemas.ResearchExportChoice) -> Created[SavedExport]:
    """Save an export of a run as it is now."""
    return documents.export_with_content(exports.save(run_id, body.format)), 201


@routes.get("/research/runs/<int:run_id>/exports")
def saved_exports(run_id: int) -> Paged[SavedExport]:
    """List a run's saved exports."""
    found = exports.saved(runs.find(run_id), after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.export(each) for each in found], [each.id for each in found])


@routes.get("/research/exports/<int:export_id>")
def show_export(export_id: int) -> SavedExport:
    """Show a saved export with its content."""
    return documents.export_with_content(exports.find(export_id))


@routes.post("/research/runs/<int:run_id>/findings/<int:finding_id>/task")
def make_task(run_id: int, finding_id: int, body: schemas.FindingAsTask) -> FindingInTask | Created[FindingInTask]:
    """Make a finding a task, once."""
    made = documents.in_task(*findings.make_task(run_id, finding_id, body))
    return made if made["skipped"] else (made, 201)


@routes.post("/research/runs/<int:run_id>/findings/<int:finding_id>/tasks/<task_id>/enrich")
def enrich(run_id: int, finding_id: int, task_id: str) -> FindingInTask:
    """Add a finding to a task as a document, once."""
    return documents.in_task(*findings.enrich(run_id, finding_id, task_id))


@routes.get("/research/providers")
def list_providers(project: Project) -> list[ResearchProvider]:
    """List the providers of sources."""
    return [fill(ResearchProvider, each) for each in providers.EVERY.of(project.id).values()]


@routes.get("/research/services")
def list_services() -> list[SearchService]:
    """List the web search services, and whether each is set up."""
    return [fill(SearchService, each) for each in services.EVERY.values()]


@routes.put("/research/services/<name>")
def save_service(name: str, body: schemas.SearchServiceValue) -> SearchService:
    """Save or forget a search service's key or address."""
    return fill(SearchService, services.save(name, body.value))

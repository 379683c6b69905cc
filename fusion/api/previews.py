from urllib.parse import urlsplit

from flask import Blueprint, current_app, request

from fusion.api.exchange import Created
from fusion.store.projects import Project
from fusion.workbench import documents, previews
from fusion.workbench.schemas import Where

routes = Blueprint("previews", __name__)


@routes.get("/previews")
def index(project: Project) -> list[documents.Preview]:
    """List the project's previews."""
    return [documents.preview(each, asked_hostname()) for each in previews.running.every(project)]


@routes.post("/previews")
def start(project: Project, body: Where) -> Created[documents.Preview]:
    """Start the preview of a task or of the project, unless it is running."""
    return documents.preview(previews.start(body.spot(project), listens_on()), asked_hostname()), 201


@routes.get("/previews/<preview_id>")
def show(preview_id: str) -> documents.PreviewWithLog:
    """Read a preview, with the end of its log."""
    preview = previews.running.find(preview_id)
    return {**documents.preview(preview, asked_hostname()), "log": preview.server.log.text()}


@routes.post("/previews/<preview_id>/restart")
def restart(preview_id: str) -> documents.Preview:
    """Start a preview's server anew, at the same address."""
    (preview := previews.running.find(preview_id)).restart()
    return documents.preview(preview, asked_hostname())


@routes.delete("/previews/<preview_id>")
def stop(preview_id: str) -> documents.Preview:
    """Stop a preview."""
    previews.stop(preview := previews.running.find(preview_id))
    return documents.preview(preview, asked_hostname())


def listens_on() -> str:
    """A preview can be reached from wherever the board can, and from nowhere else."""
    return str(current_app.config["LISTENS_ON"])


def asked_hostname() -> str:
    return urlsplit(request.host_url).hostname or listens_on()

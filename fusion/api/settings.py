from typing import Any

from flask import Blueprint, request

from fusion.api import exchange
from fusion.errors import BadInput
from fusion.store import projects
from fusion.store.projects import Project
from fusion.tasks import configuration, documents
from fusion.tasks.documents import Document

routes = Blueprint("settings", __name__)


@routes.get("/settings")
def show() -> Document:
    return documents.settings_values(_scope())


@routes.get("/settings/sources")
def sources() -> Document:
    return documents.settings_sources(_scope())


@routes.put("/settings")
def change() -> Document:
    given = exchange.body()
    project = _scope(given)
    configuration.change_settings(project, given)
    return documents.settings_values(project)


def _scope(data: dict[str, Any] | None = None) -> Project | None:
    """None stands for the global settings."""
    scope = request.args.get("scope", "project" if projects.every() else "global")
    if scope not in ("project", "global"):
        raise BadInput("scope must be project or global.")
    return exchange.project(data) if scope == "project" else None

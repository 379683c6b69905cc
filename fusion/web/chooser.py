"""The part of a form that chooses a task's workflow, and its groups and fields."""

from typing import Any

from flask import Blueprint, request
from markupsafe import Markup

from fusion.api import exchange
from fusion.store.projects import Project
from fusion.tasks import choosing
from fusion.web import replies
from fusion.web.pages import part
from fusion.workflow import library
from fusion.workflow.graph import Graph

FIELD = "field-"

routes = Blueprint("chooser", __name__)


@routes.get("/tasks/chooser")
def show() -> str:
    return chooser(exchange.project(), request.args.get("workflowId", ""), request.args.get("id", "new"), is_open=True)


@routes.app_template_global()
def chooser(
    project: Project, workflow_id: str = "", form_id: str = "new", *, is_open: bool = False, usual: Graph | None = None
) -> Markup:
    usual = usual or choosing.usual(project)
    graph = (choosing.saved(workflow_id, project.id) if workflow_id else None) or usual
    return part("tasks/chooser.html", "chooser", project, graph, usual, library.every(project.id), form_id, is_open)


def form_fields(project: Project | None = None) -> dict[str, Any]:
    """The form, with its groups and fields gathered as the API takes them.

    Without scripts they may be those of the workflow that was chosen before, and are then left out.
    """
    given: dict[str, Any] = replies.form_fields()
    fields = {name.removeprefix(FIELD): given.pop(name) for name in list(given) if name.startswith(FIELD)}
    drawn_for, _ = given.pop("drawnFor", None), given.pop("groups", None)
    if not drawn_for:
        return given
    chosen = choosing.workflow(project, given.get("workflowId")).id if project else given.get("workflowId")
    if chosen and chosen != drawn_for:
        return given
    return {**given, "groups": request.form.getlist("groups"), "fields": fields}

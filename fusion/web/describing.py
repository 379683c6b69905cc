"""Making a task: from the new-task box, as a copy of another, or as feedback on a finished one."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange, uploads
from fusion.tasks import authoring, deriving, search
from fusion.tasks.models import refined, refinements
from fusion.tasks.schemas import Feedback, NewTask
from fusion.web import chooser, replies
from fusion.web.pages import part

routes = Blueprint("describing", __name__)
routes.add_app_template_global(refined)
routes.add_app_template_global(refinements)


@routes.post("/tasks")
@uploads.taken
def create() -> ResponseReturnValue:
    project = exchange.project()
    task = authoring.create(project, NewTask.parse(chooser.form_fields(project)), files=uploads.given())
    return replies.stay(f"Added {task.id}.", link=url_for("tasks.show", task_id=task.id))


@routes.get("/tasks/similar")
def similar() -> str:
    return part("tasks/composer.html", "similar", search.similar(exchange.project(), request.args.get("q", "")))


@routes.post("/tasks/<task_id>/duplicate")
def duplicate(task_id: str) -> ResponseReturnValue:
    task = deriving.duplicate(task_id)
    return replies.go(url_for("tasks.show", task_id=task.id), f"{task.id} is a paused copy. Edit it, then resume it.")


@routes.get("/tasks/<task_id>/refine")
def feedback(task_id: str) -> str:
    task = deriving.refinable(task_id)
    return render_template("tasks/refine.html", project=task.project, task=task)


@routes.post("/tasks/<task_id>/refine")
@uploads.taken
def refine(task_id: str) -> ResponseReturnValue:
    task = deriving.refine(task_id, Feedback.parse(replies.form_fields()).feedback, uploads.given())
    return replies.go(url_for("tasks.show", task_id=task.id), f"Added {task.id}.")

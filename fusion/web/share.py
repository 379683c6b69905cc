"""Turning what another app shared into a task, once the user confirms it.

The share target's own POST never comes here: the service worker answers it, and hands its content to this page.
"""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange, uploads
from fusion.tasks import authoring
from fusion.tasks.schemas import NewTask
from fusion.web import chooser, replies
from fusion.web.pages import chosen_project

routes = Blueprint("share", __name__, url_prefix="/share")


@routes.get("")
def show() -> ResponseReturnValue:
    if not (project := chosen_project()):
        return redirect(url_for("setup.show"), 303)
    return render_template("pwa/share.html", project=project, shared=request.args)


@routes.post("/again")
@uploads.taken
def again() -> str:
    """Without scripts, this is how any form for a new task gets the options of another workflow."""
    given = replies.form_fields()
    shared = {**given, "text": given.get("description", "")}
    return render_template("pwa/share.html", project=exchange.project(given), shared=shared)


@routes.post("/confirm")
@uploads.taken
def confirm() -> ResponseReturnValue:
    project = exchange.project(replies.form_fields())
    fields = {name: value for name, value in chooser.form_fields(project).items() if name != "projectId"}
    task = authoring.create(project, NewTask.parse(fields), files=uploads.given())
    return replies.go(url_for("tasks.show", task_id=task.id), f"Added {task.id}.")

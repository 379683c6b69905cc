"""What the workbench's pages share."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from fusion.tasks.models import find
from fusion.web.pages import NoProjectYet, required_project
from fusion.workbench import spots
from fusion.workbench.spots import Spot

routes = Blueprint("workbench", __name__)
routes.add_app_template_global(spots.with_worktrees, "tasks_with_worktrees")


def chosen_spot() -> Spot:
    """The one that the address names. A task implies its project."""
    task_id = request.args.get("task")
    return spots.pick(find(task_id).project if task_id else required_project(), task_id)


@routes.app_errorhandler(NoProjectYet)
def set_up_first(error: NoProjectYet) -> ResponseReturnValue:
    return redirect(url_for("setup.show"), 303)

"""Judging a task's work: its changes, and the evidence for them."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange
from fusion.errors import NotFound
from fusion.harness import transcript
from fusion.repo.git import GitError
from fusion.tasks import changes, evidence
from fusion.tasks.board import Card
from fusion.tasks.models import Task, find
from fusion.web import diffs
from fusion.web.pages import ROWS_A_PAGE, Regions, part
from fusion.web.task_tabs import task_tab

routes = Blueprint("reviews", __name__)


@task_tab("changes", 40, wide=True)
def _changes(task: Task, card: Card) -> Regions:
    try:
        files, problem = (found.files if (found := changes.of(task)) else []), None
    except GitError as error:
        files, problem = [], str(error)
    return {"tab": part("tasks/changes.html", "listing", task, files, exchange.number("from"), ROWS_A_PAGE, problem)}


@task_tab("checks", 50)
def _checks(task: Task, card: Card) -> Regions:
    return {"tab": part("tasks/checks.html", "checks", evidence.reviews(task), evidence.checks(task))}


@task_tab("cost", 60)
def _cost(task: Task, card: Card) -> Regions:
    return {"tab": part("tasks/cost.html", "cost", transcript.usage(task.id), transcript.calls(task.id, ROWS_A_PAGE))}


@routes.get("/tasks/<task_id>/file")
def file(task_id: str) -> ResponseReturnValue:
    task, path = find(task_id, deleted_too=True), request.args.get("path", "")
    if not (found := changes.of(task)) or not path:
        raise NotFound(f"{task.id} has not changed that file.")
    table = part("tasks/changes.html", "table", diffs.lines(found, path))
    if request.htmx:
        return table
    return render_template("tasks/file.html", project=task.project, task=task, path=path, table=table)

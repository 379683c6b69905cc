"""Importing a file of tasks from a page."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange
from fusion.errors import BadInput
from fusion.planning import importing, task_files
from fusion.web import replies
from fusion.web.pages import ROWS_A_PAGE, chosen_project, part

routes = Blueprint("task_import", __name__)


@routes.get("/todos/import")
def show() -> ResponseReturnValue:
    if not (project := chosen_project()):
        return redirect(url_for("setup.show"), 303)
    return render_template("todos/import.html", project=project, result="", text="")


@routes.post("/todos/import")
def load() -> ResponseReturnValue:
    project, given, file = exchange.project(), replies.form_fields(), request.files.get("file")
    text = given.get("text", "")
    try:
        if bool(file) == bool(text.strip()):
            raise BadInput("Choose a file or paste some text, but not both." if file else "Choose a file first.")
        reading = task_files.read(file.read(), file.filename or "") if file else task_files.read(text.encode())
        report = importing.load(project, reading, dry_run=given.get("do") != "import", start="start" in given)
        result, status = part("todos/imported.html", "report", project, report, ROWS_A_PAGE), 200
    except BadInput as error:
        result, status = part("todos/imported.html", "problem", str(error)), error.status
    if request.htmx:
        return result, status
    return render_template("todos/import.html", project=project, result=result, text=text), status

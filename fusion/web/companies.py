"""Importing a company of agents from a page."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange, uploads
from fusion.companies import bundles, importing
from fusion.errors import BadInput
from fusion.web import replies
from fusion.web.pages import part

routes = Blueprint("companies", __name__)
_PAGE = "agents/import.html"


@routes.get("/agents/import")
def show() -> str:
    return render_template(_PAGE, project=exchange.project(), result="")


@routes.post("/agents/import")
@uploads.taken
def load() -> ResponseReturnValue:
    project, given = exchange.project(), replies.form_fields()
    try:
        if not (file := request.files.get("file")):
            raise BadInput("Choose a file first.")
        files = bundles.from_upload(file.filename or "", file.read())
        report = importing.load(project, files, dry_run=given.get("do") != "import", skip_existing="skip" in given)
        result, status = part("agents/imported.html", "report", report), 200
    except BadInput as error:
        result, status = part("todos/imported.html", "problem", str(error)), error.status
    return (result if request.htmx else render_template(_PAGE, project=project, result=result)), status

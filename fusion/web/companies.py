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
_OTHER_FIELDS = 10


@routes.get("/agents/import")
def show() -> str:
    return render_template(_PAGE, project=exchange.project(), result="")


@routes.post("/agents/import")
@uploads.taken
def load() -> ResponseReturnValue:
    project, given = exchange.project(), replies.form_fields()
    try:
        report = importing.load(project, _chosen(), dry_run=given.get("do") != "import", skip_existing="skip" in given)
        result, status = part("agents/imported.html", "report", report), 200
    except BadInput as error:
        result, status = part("todos/imported.html", "problem", str(error)), error.status
    return (result if request.htmx else render_template(_PAGE, project=project, result=result)), status


def _chosen() -> bundles.Files:
    """A browser sends a nameless file for an empty field."""
    file = request.files.get("file")
    folder = [(each.filename, each.stream) for each in request.files.getlist("folder") if each.filename]
    if file and folder:
        raise BadInput("Choose a file or a folder, and not both. Clear the form to start again.")
    if file:
        return bundles.from_upload(file.filename or "", file.read())
    if folder:
        return bundles.from_picked_folder(folder)
    raise BadInput("Choose a file, or a folder that has files, first.")


@routes.url_value_preprocessor
def _allow_a_part_for_each_file(endpoint: str | None, arguments: object) -> None:
    """This hook runs before the CSRF check, which reads the form."""
    request.max_form_parts = bundles.MOST_FILES + _OTHER_FIELDS

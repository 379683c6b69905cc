from flask import Blueprint, request

from fusion.api import exchange
from fusion.planning import documents, importing, task_files
from fusion.tasks.documents import Document

routes = Blueprint("task_import", __name__)


@routes.post("/tasks/import")
def load() -> Document:
    """Import the CSV, JSON or Markdown checklist that is the body. The query takes format, dryRun and start."""
    reading = task_files.read(request.get_data(), file_format=request.args.get("format"))
    options = {"dry_run": exchange.flag("dryRun"), "start": exchange.flag("start")}
    return documents.imported(importing.load(exchange.project(), reading, **options))

from typing import Literal

from flask import Blueprint
from pydantic import Field

from fusion.inputs import Query
from fusion.planning import documents, importing, task_files
from fusion.planning.shapes import ImportReport
from fusion.store.projects import Project

routes = Blueprint("task_import", __name__)


class Importing(Query):
    format: Literal["csv", "json", "markdown"] | None = Field(None, description="Left out, the text gives it.")
    dry_run: bool = False
    start: bool = Field(False, description="Let agents start on the tasks. Otherwise they arrive paused.")


@routes.post("/tasks/import")
def load(project: Project, query: Importing, body: bytes) -> ImportReport:
    """Import the CSV, JSON or Markdown checklist that is the body."""
    reading = task_files.read(body, file_format=query.format)
    return documents.imported(importing.load(project, reading, dry_run=query.dry_run, start=query.start))

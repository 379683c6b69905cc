from typing import Literal

from flask import Blueprint
from pydantic import Field

from fusion.inputs import Query
from fusion.planning import documents, importing, task_files
from fusion.planning.shapes import ImportReport
from fusion.store.projects import Project
from fusion.tasks.schemas import Within

routes = Blueprint("task_import", __name__)


class Importing(Query):
    format: Literal["csv", "json", "markdown"] | None = Field(None, description="Left out, the text gives it.")
    dry_run: bool = False
    start: bool = Field(False, description="Let agents start on the tasks. Otherwise they arrive paused.")
    workflow_id: str | None = Field(None, max_length=500, description="For the rows that name none.")


@routes.post("/tasks/import")
def load(project: Project, query: Importing, body: bytes) -> ImportReport:
    """Import the CSV, JSON or Markdown checklist that is the body."""
    reading = task_files.read(body, file_format=query.format)
    usual = Within(workflow_id=query.workflow_id)
    return documents.imported(importing.load(project, reading, dry_run=query.dry_run, start=query.start, usual=usual))

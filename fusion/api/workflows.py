from flask import Blueprint, request
from pydantic import Field

from fusion.api.exchange import Created, Text
from fusion.designer import authoring, documents, files, rehearsal
from fusion.designer.documents import DryRun, Kind, ListedWorkflow, Workflow, WorkflowDefinition, WorkflowReport
from fusion.designer.rehearsal import Choices
from fusion.inputs import Input, Query
from fusion.workflow import library

routes = Blueprint("workflows", __name__)


class WorkflowImport(Query):
    replace: bool = Field(False, description="Replace a workflow of yours that has the same id.")


class WorkflowCopy(Input):
    name: str | None = None


@routes.get("/workflows")
def index() -> list[ListedWorkflow]:
    """List the workflows that a task can have, the default first."""
    return [documents.listed(each) for each in library.every()]


@routes.post("/workflows")
def create(body: WorkflowDefinition) -> Created[Workflow]:
    """Add a workflow. Its commands wait for a person's approval."""
    return documents.workflow(authoring.create(files.read(request.get_data()))), 201


@routes.post("/workflows/import")
def load(query: WorkflowImport, body: bytes) -> Created[Workflow]:
    """Add the workflow, in YAML or JSON, that is the body."""
    return documents.workflow((authoring.put if query.replace else authoring.create)(files.read(body))), 201


@routes.post("/workflows/validate")
def validate(body: bytes) -> WorkflowReport:
    """Check the workflow, in YAML or JSON, that is the body. Nothing is saved."""
    return documents.report(body)


@routes.get("/workflows/kinds")
def kinds() -> list[Kind]:
    """List the kinds of node, with their options."""
    return documents.kinds()


@routes.get("/workflows/<workflow_id>")
def show(workflow_id: str) -> Workflow:
    """Show a workflow as it was last saved."""
    return documents.workflow(authoring.find(workflow_id))


@routes.put("/workflows/<workflow_id>")
def put(workflow_id: str, body: WorkflowDefinition) -> Workflow:
    """Add or replace a workflow. Tasks that have started keep the graph that they started with."""
    return documents.workflow(authoring.put(files.read(request.get_data()), workflow_id, body.get("version")))


@routes.delete("/workflows/<workflow_id>")
def delete(workflow_id: str) -> Workflow:
    """Delete a workflow, unless a `workflow` setting names it. It can be restored."""
    return documents.workflow(authoring.delete(workflow_id))


@routes.post("/workflows/<workflow_id>/restore")
def restore(workflow_id: str) -> Workflow:
    """Bring back a deleted workflow."""
    return documents.workflow(authoring.restore(workflow_id))


@routes.post("/workflows/<workflow_id>/duplicate")
def duplicate(workflow_id: str, body: WorkflowCopy) -> Created[Workflow]:
    """Make a copy that can be changed."""
    return documents.workflow(authoring.duplicate(authoring.find(workflow_id), body.name)), 201


@routes.get("/workflows/<workflow_id>/export")
def export(workflow_id: str) -> Text:
    """Give a workflow as YAML."""
    return Text(files.write(authoring.find(workflow_id)))


@routes.post("/workflows/<workflow_id>/dry-run")
def dry_run(workflow_id: str, body: Choices) -> DryRun:
    """Walk through a workflow with chosen outcomes. Nothing runs."""
    return documents.dry_run(rehearsal.run(authoring.find(workflow_id), body))

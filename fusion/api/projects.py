from flask import Blueprint

from fusion.api.exchange import Accepted, Created
from fusion.store import projects
from fusion.tasks import configuration, documents, shapes
from fusion.tasks.schemas import NewProject

routes = Blueprint("projects", __name__)


@routes.get("/projects")
def index() -> list[shapes.Project]:
    """List the projects."""
    return [documents.project(project) for project in projects.every()]


@routes.post("/projects")
def add(body: NewProject) -> Created[shapes.Project]:
    """Add a git repository as a project."""
    return documents.project(configuration.add_project(body.path, body.target_branch)), 201


@routes.delete("/projects/<project_id>")
def remove(project_id: str) -> shapes.Project:
    """Take a project off the board."""
    project = projects.pick(project_id)
    configuration.remove_project(project)
    return documents.project(project)


@routes.post("/projects/<project_id>/push")
def push(project_id: str) -> Accepted[shapes.Project]:
    """Try again to push the target branch."""
    project = projects.pick(project_id)
    configuration.push(project)
    return documents.project(project), 202

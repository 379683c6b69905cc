from flask import Blueprint

from fusion.api.exchange import Accepted, Created
from fusion.store import projects
from fusion.tasks import configuration, documents, shapes, workspaces
from fusion.tasks.schemas import NewMember, NewProject

routes = Blueprint("projects", __name__)


@routes.get("/projects")
def index() -> list[shapes.Project]:
    """List the projects."""
    return [documents.project(project) for project in projects.every()]


@routes.post("/projects")
def add(body: NewProject) -> Created[shapes.Project]:
    """Add a git repository as a project, or a plain folder of repositories as a workspace."""
    return documents.project(configuration.add_project(body.path, body.target_branch)), 201


@routes.delete("/projects/<project_id>")
def remove(project_id: str) -> shapes.Project:
    """Take a project off the board."""
    project = projects.pick(project_id)
    configuration.remove_project(project)
    return documents.project(project)


@routes.post("/projects/<project_id>/repositories")
def add_repository(project_id: str, body: NewMember) -> shapes.Project:
    """Add a repository to a workspace, or change its target branch."""
    workspaces.add_member(project := projects.pick(project_id), body.path, body.target_branch)
    return documents.project(project)


@routes.delete("/projects/<project_id>/repositories/<path:name>")
def remove_repository(project_id: str, name: str) -> shapes.Project:
    """Leave a repository out of a workspace."""
    workspaces.remove_member(project := projects.pick(project_id), name)
    return documents.project(project)


@routes.post("/projects/<project_id>/push")
def push(project_id: str) -> Accepted[shapes.Project]:
    """Try again to push the target branch."""
    project = projects.pick(project_id)
    configuration.push(project)
    return documents.project(project), 202

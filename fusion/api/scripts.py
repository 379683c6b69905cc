from flask import Blueprint
from typing_extensions import TypedDict

from fusion.api.exchange import Created
from fusion.store.projects import Project
from fusion.tasks.shapes import fill
from fusion.workbench import documents, scripts, terminals
from fusion.workbench.schemas import NewScript, Where

routes = Blueprint("scripts", __name__)


class SavedScript(TypedDict):
    name: str
    command: str


@routes.get("/scripts")
def index(project: Project) -> list[SavedScript]:
    """List the project's saved scripts."""
    return [fill(SavedScript, each) for each in scripts.of(project)]


@routes.post("/scripts")
def add(project: Project, body: NewScript) -> Created[SavedScript]:
    """Save a script."""
    return fill(SavedScript, scripts.add(project, body.name, body.command, replace=body.replace)), 201


@routes.delete("/scripts/<name>")
def remove(name: str, project: Project) -> SavedScript:
    """Remove a script."""
    scripts.remove(script := scripts.find(project, name))
    return fill(SavedScript, script)


@routes.post("/scripts/<name>/run")
def run(name: str, project: Project, body: Where) -> Created[documents.Terminal]:
    """Run a script in a new terminal session, in a task's worktree or in the project."""
    return documents.terminal(terminals.run_script(body.spot(project), scripts.find(project, name))), 201

from flask import Blueprint

from fusion.api import exchange
from fusion.tasks.documents import Document
from fusion.workbench import documents, scripts, terminals
from fusion.workbench.schemas import NewScript, Where

routes = Blueprint("scripts", __name__)


@routes.get("/scripts")
def index() -> list[Document]:
    """List the project's saved scripts."""
    return [each.document() for each in scripts.of(exchange.project())]


@routes.post("/scripts")
def add() -> tuple[Document, int]:
    """Save a script."""
    project = exchange.project(data := exchange.body())
    new = NewScript.parse(data)
    return scripts.add(project, new.name, new.command, replace=new.replace).document(), 201


@routes.delete("/scripts/<name>")
def remove(name: str) -> Document:
    """Remove a script."""
    scripts.remove(script := scripts.find(exchange.project(), name))
    return script.document()


@routes.post("/scripts/<name>/run")
def run(name: str) -> tuple[Document, int]:
    """Run a script in a new terminal session, in a task's worktree or in the project."""
    project = exchange.project(data := exchange.body())
    return documents.terminal(terminals.run_script(Where.parse(data).spot(project), scripts.find(project, name))), 201

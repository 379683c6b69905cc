from flask import Blueprint

from fusion.api import exchange
from fusion.tasks.documents import Document
from fusion.workbench import documents, terminals
from fusion.workbench.schemas import Where

routes = Blueprint("terminals", __name__)


@routes.get("/terminals")
def index() -> list[Document]:
    """List the project's terminal sessions."""
    return [documents.terminal(each) for each in terminals.sessions.every(exchange.project())]


@routes.post("/terminals")
def open_shell() -> tuple[Document, int]:
    """Open a shell in a task's worktree or in the project."""
    project = exchange.project(data := exchange.body())
    return documents.terminal(terminals.open_shell(Where.parse(data).spot(project))), 201


@routes.get("/terminals/<terminal_id>")
def show(terminal_id: str) -> Document:
    """Read a terminal session, with the end of its output as plain text."""
    terminal = terminals.sessions.find(terminal_id)
    return documents.terminal(terminal) | {"output": terminal.output.text()}


@routes.delete("/terminals/<terminal_id>")
def close(terminal_id: str) -> Document:
    """Close a terminal session, and end all that it started."""
    terminals.close(terminal := terminals.sessions.find(terminal_id))
    return documents.terminal(terminal)

from flask import Blueprint

from fusion.api.exchange import Created
from fusion.store.projects import Project
from fusion.workbench import documents, terminals
from fusion.workbench.schemas import Where

routes = Blueprint("terminals", __name__)


@routes.get("/terminals")
def index(project: Project) -> list[documents.Terminal]:
    """List the project's terminal sessions."""
    return [documents.terminal(each) for each in terminals.sessions.every(project)]


@routes.post("/terminals")
def open_shell(project: Project, body: Where) -> Created[documents.Terminal]:
    """Open a shell in a task's worktree or in the project."""
    return documents.terminal(terminals.open_shell(body.spot(project))), 201


@routes.get("/terminals/<terminal_id>")
def show(terminal_id: str) -> documents.TerminalWithOutput:
    """Read a terminal session, with the end of its output as plain text."""
    terminal = terminals.sessions.find(terminal_id)
    return {**documents.terminal(terminal), "output": terminal.output.text()}


@routes.delete("/terminals/<terminal_id>")
def close(terminal_id: str) -> documents.Terminal:
    """Close a terminal session, and end all that it started."""
    terminals.close(terminal := terminals.sessions.find(terminal_id))
    return documents.terminal(terminal)

from typing import Literal

from flask import Blueprint

from fusion.api import exchange
from fusion.api.exchange import Paged
from fusion.forges import connections, documents, issues, pulls
from fusion.forges.schemas import Connect, Import, Search, Watch
from fusion.store.projects import Project
from fusion.tasks.models import find

routes = Blueprint("forges", __name__)


@routes.get("/forge")
def show(project: Project) -> documents.Forge:
    """Show a project's connection to GitHub or GitLab."""
    return documents.forge(connections.required(project))


@routes.put("/forge")
def connect(project: Project, body: Connect) -> documents.Forge:
    """Connect a project to GitHub or GitLab, or change its token.

    Nothing is stored unless the forge accepts it.
    """
    return documents.forge(connections.connect(project, body))


@routes.delete("/forge")
def disconnect(project: Project) -> documents.Forge:
    """Disconnect a project. Its pull requests stay as they are."""
    return documents.forge(connections.disconnect(project))


@routes.put("/forge/label")
def watch(project: Project, body: Watch) -> documents.Forge:
    """Choose the label whose issues become tasks."""
    return documents.forge(connections.watch(project, body))


@routes.post("/forge/look")
def look(project: Project) -> tuple[documents.Forge, Literal[202]]:
    """Look at the open pull requests and the label now."""
    return documents.forge(connections.look_now(project)), 202


@routes.get("/issues")
def index(project: Project, query: Search) -> Paged[documents.Issue]:
    """List the repository's open issues, newest first. The list is at most a minute old."""
    found = issues.listing(
        issues.current(project), query.q, before=exchange.number("after"), limit=exchange.limit() + 1
    )
    return exchange.paged([documents.issue(each) for each in found], [each.issue.number for each in found])


@routes.post("/issues/import")
def take(project: Project, body: Import) -> list[documents.ImportedIssue]:
    """Make tasks of issues. None becomes a task twice, and each waits for a person unless it is trusted."""
    return [documents.imported(each) for each in issues.take(project, body)]


@routes.get("/tasks/<task_id>/pull-request")
def pull(task_id: str) -> documents.Pull:
    """Show a task's pull request, with its checks and reviews as last read."""
    return documents.pull(pulls.required(find(task_id)))

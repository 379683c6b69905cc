"""A delivery only says that it is time to look. What is true is always read from the API."""

from typing import Any

from fusion.forges import connections, polling
from fusion.signals import deliveries
from fusion.store.projects import Project

GATHER = 1.0  # One push brings a burst of deliveries.

_OF_ISSUES = {"issues", "Issue Hook", "Confidential Issue Hook"}
_OF_PULLS = {
    *("pull_request", "pull_request_review", "pull_request_review_comment", "issue_comment"),
    *("check_run", "check_suite", "status", "workflow_run", "push"),
    *("Merge Request Hook", "Note Hook", "Pipeline Hook", "Job Hook", "Push Hook"),
}
_NAMED_IN = {"github": ("repository", "full_name"), "gitlab": ("project", "path_with_namespace")}


def heard(project: Project, provider: str, event: str, payload: dict[str, Any]) -> str | None:
    """Says what it did, if anything. The caller holds the transaction."""
    connection = connections.of(project)
    if not connection or connection.provider != provider:
        return None
    part, field = _NAMED_IN[provider]
    named = about.get(field) if isinstance(about := payload.get(part), dict) else None
    if str(named).lower() != connection.repository.lower():
        return None
    if event in _OF_ISSUES and connection.label:
        subject = f"the issues labelled {connection.label}"
    elif event in _OF_PULLS and polling.followed(connection):
        subject = f"the open {connection.kind.noun}s"
    else:
        return None
    connections.look_soon(project.id, GATHER)
    return f"Looking at {subject}."


deliveries.LISTENERS.append(heard)

from typing import Any

from flask import Blueprint, Response

from fusion.api import exchange
from fusion.api.files import paged_from, path, spot
from fusion.errors import BadInput
from fusion.tasks.changes import Changes
from fusion.tasks.documents import Document, timestamp
from fusion.text import camel
from fusion.workbench.git import branches, history, status, syncing
from fusion.workbench.git.branches import Named, NewBranch
from fusion.workbench.git.status import Committing, Selection
from fusion.workbench.git.syncing import Errand

routes = Blueprint("git", __name__)

LARGEST_DIFF = 5_000_000


@routes.get("/git/status")
def pending() -> Document:
    """List the staged and unstaged changes."""
    sides = vars(status.of(spot())).items()
    return {side: [{"path": each.path, "state": each.state} for each in found] for side, found in sides}


@routes.get("/git/diff")
def pending_diff() -> Response:
    """Get the uncommitted change to `path` as a patch. With `staged`, the staged one."""
    with status.changes(spot(), path(), staged=exchange.flag("staged")) as changes:
        return _patch(changes, None)


@routes.post("/git/stage")
def stage() -> Document:
    """Stage the changes to `paths`, or all."""
    status.stage(spot(), Selection.parse(exchange.body()))
    return pending()


@routes.post("/git/unstage")
def unstage() -> Document:
    """Unstage the changes to `paths`, or all."""
    status.unstage(spot(), Selection.parse(exchange.body()))
    return pending()


@routes.post("/git/commits")
def commit() -> tuple[Document, int]:
    """Commit what is staged. In a task's worktree, commit everything as a checkpoint."""
    here = spot()
    return _document(history.find(here, status.commit(here, Committing.parse(exchange.body())))), 201


@routes.get("/git/commits")
def log() -> Response:
    """List the commits, newest first."""
    start = exchange.number("after")
    return paged_from(start, [_document(each) for each in history.log(spot(), start, exchange.limit() + 1)])


@routes.get("/git/commits/<commit_id>/diff")
def commit_diff(commit_id: str) -> Response:
    """Get a commit as a patch, whole or for one `path`."""
    here = spot()
    return _patch(history.changes(here, history.find(here, commit_id)), path())


@routes.get("/git/branches")
def list_branches() -> Response:
    """List the branches, with how far each is ahead of and behind the target."""
    start = exchange.number("after")
    found = branches.listing(spot().project, start, exchange.limit() + 1)
    return paged_from(start, [_document(each) for each in found])


@routes.post("/git/branches")
def create_branch() -> tuple[Document, int]:
    """Create a branch at `start`, or at the checkout's commit."""
    return _document(branches.create(spot(), NewBranch.parse(exchange.body()))), 201


@routes.delete("/git/branches/<path:name>")
def delete_branch(name: str) -> Document:
    """Delete a branch that the target branch contains."""
    return _document(branches.delete(spot(), name))


@routes.post("/git/switch")
def switch() -> Document:
    """Switch the project's checkout to a branch."""
    here, name = spot(), Named.parse(exchange.body()).name
    branches.switch(here, name)
    return _document(branches.find(here.project, name))


@routes.get("/git/worktrees")
def worktrees() -> list[Document]:
    """List the worktrees, with their tasks."""
    return [{**_document(each), "task": each.task and each.task.id} for each in branches.checkouts(spot().project)]


@routes.get("/git/sync")
def sync() -> Document:
    """Get the checkout's branch, the remotes, and how the latest fetch, pull or push went."""
    project = spot().project
    latest = syncing.latest(project)
    report = _document(latest) if latest else None
    return {"branch": branches.current(project), "remotes": syncing.remotes(project), "latest": report}


@routes.post("/git/<any(fetch, pull, push):errand>")
def start_sync(errand: str) -> tuple[Document, int]:
    """Start a fetch, a fast-forward pull, or a push that is never forced."""
    syncing.start(spot(), Errand(errand))
    return sync(), 202


def _document(row: Any) -> Document:
    return {camel(name): timestamp(value) if name == "at" and value else value for name, value in vars(row).items()}


def _patch(changes: Changes | None, only: str | None) -> Response:
    if not changes or (patch := changes.patch(only, LARGEST_DIFF)).cut:
        raise BadInput(f"The diff is larger than {LARGEST_DIFF:,} bytes. Read it with git.", "DIFF_TOO_LARGE")
    return Response(patch.raw, mimetype="text/plain")

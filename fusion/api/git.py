from typing import Literal

from flask import Blueprint, request
from typing_extensions import TypedDict

from fusion.api import exchange
from fusion.api.exchange import Accepted, Created, Paged, Text
from fusion.api.files import AtPath, InSpot
from fusion.errors import BadInput
from fusion.tasks.changes import Changes
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.workbench.git import branches, history, status, syncing
from fusion.workbench.git.branches import Named, NewBranch
from fusion.workbench.git.status import Committing, Selection
from fusion.workbench.git.syncing import Errand

routes = Blueprint("git", __name__)

LARGEST_DIFF = 5_000_000


class PendingAt(AtPath):
    staged: bool = False


class PendingChange(TypedDict):
    path: str
    state: Literal["new", "changed", "deleted", "conflict"]


class GitStatus(TypedDict):
    staged: list[PendingChange]
    unstaged: list[PendingChange]


class Commit(TypedDict):
    id: str
    parents: list[str]
    author: str
    at: str
    taskId: str | None
    subject: str
    body: str


class Branch(TypedDict):
    """`ahead` and `behind` count from the target branch. `againstUpstream` is in git's words."""

    name: str
    commit: str
    at: str
    upstream: str
    againstUpstream: str
    subject: str
    isCurrent: bool
    isCheckedOut: bool
    isTarget: bool
    isTasks: bool
    ahead: int
    behind: int


class Worktree(TypedDict):
    path: str
    branch: str | None
    commit: str
    isMissing: bool
    task: str | None


class SyncReport(TypedDict):
    state: Literal["running", "done", "failed"]
    text: str
    at: str | None


class Sync(TypedDict):
    """`remotes` gives each remote's address by its name."""

    branch: str | None
    remotes: dict[str, str]
    latest: SyncReport | None


@routes.before_request
def _require_one_repository() -> None:
    InSpot.parse(request.args).spot().require_one_repository()


@routes.get("/git/status")
def pending(query: InSpot) -> GitStatus:
    """List the staged and unstaged changes."""
    found = status.of(query.spot())
    staged, unstaged = ([fill(PendingChange, each) for each in side] for side in (found.staged, found.unstaged))
    return {"staged": staged, "unstaged": unstaged}


@routes.get("/git/diff")
def pending_diff(query: PendingAt) -> Text:
    """Get the uncommitted change to `path` as a patch. With `staged`, the staged one."""
    with status.changes(query.spot(), query.path, staged=query.staged) as changes:
        return _patch(changes, None)


@routes.post("/git/stage")
def stage(query: InSpot, body: Selection) -> GitStatus:
    """Stage the changes to `paths`, or all."""
    status.stage(query.spot(), body)
    return pending(query)


@routes.post("/git/unstage")
def unstage(query: InSpot, body: Selection) -> GitStatus:
    """Unstage the changes to `paths`, or all."""
    status.unstage(query.spot(), body)
    return pending(query)


@routes.post("/git/commits")
def commit(query: InSpot, body: Committing) -> Created[Commit]:
    """Commit what is staged. In a task's worktree, commit everything as a checkpoint."""
    return _commit(history.find(spot := query.spot(), status.commit(spot, body))), 201


@routes.get("/git/commits")
def log(query: InSpot) -> Paged[Commit]:
    """List the commits, newest first."""
    return exchange.paged_by_offset(lambda start, most: history.log(query.spot(), start, most), _commit)


@routes.get("/git/commits/<commit_id>/diff")
def commit_diff(commit_id: str, query: AtPath) -> Text:
    """Get a commit as a patch, whole or for one `path`."""
    return _patch(history.changes(spot := query.spot(), history.find(spot, commit_id)), query.path)


@routes.get("/git/branches")
def list_branches(query: InSpot) -> Paged[Branch]:
    """List the branches, with how far each is ahead of and behind the target."""
    return exchange.paged_by_offset(lambda start, most: branches.listing(query.spot().project, start, most), _branch)


@routes.post("/git/branches")
def create_branch(query: InSpot, body: NewBranch) -> Created[Branch]:
    """Create a branch at `start`, or at the checkout's commit."""
    return _branch(branches.create(query.spot(), body)), 201


@routes.delete("/git/branches/<path:name>")
def delete_branch(name: str, query: InSpot) -> Branch:
    """Delete a branch that the target branch contains."""
    return _branch(branches.delete(query.spot(), name))


@routes.post("/git/switch")
def switch(query: InSpot, body: Named) -> Branch:
    """Switch the project's checkout to a branch."""
    branches.switch(spot := query.spot(), body.name)
    return _branch(branches.find(spot.project, body.name))


@routes.get("/git/worktrees")
def worktrees(query: InSpot) -> list[Worktree]:
    """List the worktrees, with their tasks."""
    return [fill(Worktree, each, task=each.task and each.task.id) for each in branches.checkouts(query.spot().project)]


@routes.get("/git/sync")
def sync(query: InSpot) -> Sync:
    """Get the checkout's branch, the remotes, and how the latest fetch, pull or push went."""
    latest = syncing.latest(project := query.spot().project)
    report = fill(SyncReport, latest, at=latest.at and timestamp(latest.at)) if latest else None
    return {"branch": branches.current(project), "remotes": syncing.remotes(project), "latest": report}


@routes.post("/git/<any(fetch, pull, push):errand>")
def start_sync(errand: str, query: InSpot) -> Accepted[Sync]:
    """Start a fetch, a fast-forward pull, or a push that is never forced."""
    syncing.start(query.spot(), Errand(errand))
    return sync(query), 202


def _commit(row: history.Commit) -> Commit:
    return fill(Commit, row, at=timestamp(row.at))


def _branch(row: branches.Branch) -> Branch:
    return fill(Branch, row, at=timestamp(row.at))


def _patch(changes: Changes | None, only: str | None) -> Text:
    if not changes or (patch := changes.patch(only, LARGEST_DIFF)).cut:
        raise BadInput(f"The diff is larger than {LARGEST_DIFF:,} bytes. Read it with git.", "DIFF_TOO_LARGE")
    return Text(patch.raw)

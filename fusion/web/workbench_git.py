"""The git page."""

from typing import Any

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange
from fusion.api.files import path
from fusion.store import settings
from fusion.tasks.changes import Changes
from fusion.web import diffs, replies
from fusion.web.pages import ROWS_A_PAGE, Page, live_page, part
from fusion.web.replies import Undo
from fusion.web.workbench import chosen_spot
from fusion.workbench.git import branches, history, status, syncing, turns
from fusion.workbench.git.branches import Named, NewBranch
from fusion.workbench.git.status import Committing, Selection
from fusion.workbench.git.syncing import Errand
from fusion.workbench.spots import Spot

routes = Blueprint("workbench_git", __name__, url_prefix="/workbench/git")
routes.add_app_template_global(status.key, "pending_key")

COMMITS_A_PAGE = 50
BRANCHES_A_PAGE = 20
_PARTS = "workbench/git/parts.html"


@routes.before_request
def _require_one_repository() -> None:
    chosen_spot().require_one_repository()


@live_page(routes, "")
def pending() -> Page:
    spot = chosen_spot()
    return _page(spot, "pending", status.of(spot), exchange.number("from"), ROWS_A_PAGE)


@live_page(routes, "/log")
def log() -> Page:
    spot, start = chosen_spot(), exchange.number("from")
    return _page(spot, "log", history.log(spot, start, COMMITS_A_PAGE + 1), start, COMMITS_A_PAGE)


@live_page(routes, "/branches")
def branch_list() -> Page:
    spot, start = chosen_spot(), exchange.number("from")
    found, target = branches.listing(spot.project, start, BRANCHES_A_PAGE + 1), settings.of(spot.project).target_branch
    return _page(spot, "branch_list", found, target, start, BRANCHES_A_PAGE)


@live_page(routes, "/worktrees")
def worktrees() -> Page:
    spot = chosen_spot()
    return _page(spot, "worktrees", branches.checkouts(spot.project))


@routes.get("/log/<commit_id>")
def commit(commit_id: str) -> str:
    spot = chosen_spot()
    found = history.find(spot, commit_id)
    page = {"files": history.changes(spot, found).files, "start": exchange.number("from"), "most": ROWS_A_PAGE}
    return render_template("workbench/git/commit.html", project=spot.project, spot=spot, commit=found, **page)


@routes.get("/log/<commit_id>/diff")
def commit_diff(commit_id: str) -> str:
    spot = chosen_spot()
    return _diff(spot, history.changes(spot, history.find(spot, commit_id)), path())


@routes.get("/diff")
def pending_diff() -> str:
    spot = chosen_spot()
    with status.changes(spot, path(), staged=exchange.flag("staged")) as changes:
        return _diff(spot, changes, changes.files[0].path if changes and changes.files else "")


@routes.post("/<any(stage, unstage):verb>")
def select(verb: str) -> ResponseReturnValue:
    (status.stage if verb == "stage" else status.unstage)(chosen_spot(), Selection(paths=[path()] if path() else None))
    return replies.stay()


@routes.post("/commit")
def make_commit() -> ResponseReturnValue:
    spot = chosen_spot()
    made = status.commit(spot, Committing.parse(replies.form_fields()))
    return replies.stay(f"Committed {made[:7]}.", link=_url(spot, "commit", commit_id=made))


@routes.post("/branches")
def create_branch() -> ResponseReturnValue:
    spot = chosen_spot()
    branch = branches.create(spot, NewBranch.parse(replies.form_fields()))
    return replies.go(_url(spot, "branch_list"), f"Created {branch.name}.")


@routes.post("/switch")
def switch() -> ResponseReturnValue:
    name = Named.parse(replies.form_fields()).name
    branches.switch(chosen_spot(), name)
    return replies.stay(f"Switched to {name}.")


@routes.post("/branches/delete")
def delete_branch() -> ResponseReturnValue:
    spot = chosen_spot()
    branch = branches.delete(spot, Named.parse(replies.form_fields()).name)
    undo = Undo(_url(spot, "create_branch"), {"name": branch.name, "start": branch.commit})
    return replies.stay(f"Deleted {branch.name}.", undo=undo)


@routes.post("/<any(fetch, pull, push):errand>")
def sync(errand: str) -> ResponseReturnValue:
    syncing.start(chosen_spot(), Errand(errand))
    return replies.stay()


def _page(spot: Spot, view: str, *arguments: Any) -> Page:
    project = spot.project
    facts = () if spot.task else (branches.standing(project), syncing.remotes(project), syncing.latest(project))
    regions = {"git-bar": part(_PARTS, "bar", spot, *facts), "git-view": part(_PARTS, view, spot, *arguments)}
    context = {"spot": spot, "view": view}
    return Page("workbench/git/show.html", project, dict(regions), lambda: context, turns.subject(project))


def _diff(spot: Spot, changes: Changes | None, name: str) -> str:
    """Every diff of the workbench is drawn here. Without `changes`, it was too large."""
    lines = (diffs.lines(changes, name) if name else []) if changes else None
    table = part("tasks/changes.html", "table", lines)
    if request.htmx:
        return table
    return render_template("workbench/git/diff.html", project=spot.project, spot=spot, path=path(), table=table)


def _url(spot: Spot, view: str, **more: Any) -> str:
    return url_for(f"workbench_git.{view}", **{**more, **spot.query})

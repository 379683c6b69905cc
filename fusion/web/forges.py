"""The Issues page, and a task's pull request."""

from typing import Any

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.forges import connections, issues, polling, pulls
from fusion.forges.models import ForgeConnection
from fusion.forges.schemas import Connect, Import, Search, Watch
from fusion.store import settings
from fusion.store.projects import Project
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part, required_project
from fusion.web.task_tabs import task_tab

ISSUES_A_PAGE = 50

routes = Blueprint("forges", __name__)
routes.add_app_template_global(pulls.of, "pull_of")
_PARTS = "forges/parts.html"


@live_page(routes, "/issues")
def show() -> Page:
    project, words = required_project(), Search.parse(request.args.to_dict()).q
    connection = connections.of(project)
    regions = _regions(project, connection, words) if connection else {}

    def context() -> dict[str, Any]:
        if connection:
            issues.refresh(project, unless_fresh=True)
        known = connection or connections.guess(connections.remote_url(project))
        return {"connection": connection, "known": known, "words": words}

    return Page("forges/show.html", project, regions, context, subject="")


@routes.post("/issues/connect")
def connect() -> ResponseReturnValue:
    made = connections.connect(exchange.project(), Connect.parse(replies.form_fields()))
    return replies.go(url_for(".show", projectId=made.project_id), f"Connected as {made.account}.")


@routes.post("/issues/disconnect")
def disconnect() -> ResponseReturnValue:
    return replies.go(
        url_for(".show", projectId=connections.disconnect(exchange.project()).project_id), "Disconnected."
    )


@routes.post("/issues/label")
def watch() -> ResponseReturnValue:
    return replies.stay(connections.watch(exchange.project(), Watch.parse(replies.form_fields())).watching)


@routes.post("/issues/look")
def look() -> ResponseReturnValue:
    connections.look_now(project := exchange.project())
    issues.refresh(project)
    return replies.stay()


@routes.post("/issues/import")
def take() -> ResponseReturnValue:
    given = Import.parse({"numbers": [request.form.get("number", "").strip().removeprefix("#")]})
    (done,) = issues.take(exchange.project(), given)
    return replies.stay(done.sentence, link=url_for("tasks.show", task_id=done.task.id))


@task_tab("pull-request", 60, applies=pulls.is_expected)
def _tab(task: Task, card: Card) -> Regions:
    return {"tab": part("forges/pull.html", "tab", pulls.of(task))}


def _regions(project: Project, connection: ForgeConnection, words: str) -> Regions:
    found = issues.listing(connection, words, before=exchange.number("after"), limit=ISSUES_A_PAGE + 1)
    older = found[-2].issue.number if len(found) > ISSUES_A_PAGE else None
    is_reading = issues.is_refreshing(project) or not (connection.listed_at or connection.problem)
    records = polling.followed(connection)
    headlines = pulls.headlines(records)
    opened = [(each.task_id, headlines[each.task_id], pulls.badge(each)) for each in records]
    return {
        "forge-state": part(_PARTS, "state", connection, is_reading),
        "forge-pulls": part(_PARTS, "pulls", connection, opened, settings.of(project).merge_strategy),
        "forge-issues": part(_PARTS, "issues", connection, found[:ISSUES_A_PAGE], older, words, is_reading),
    }

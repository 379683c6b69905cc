"""The tasks seen in other ways than as a board."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.overview import activity as feed
from fusion.tasks import bulk, chains, table
from fusion.tasks.bulk import Bulk
from fusion.text import counted
from fusion.web import diagram, replies
from fusion.web.board import chosen_layout, task_query
from fusion.web.pages import Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

EVENTS_A_PAGE = 60

routes = Blueprint("views", __name__)

# What each bulk action is called once it is done, and the one that takes it back.
_DONE = {
    "pause": ("Paused", "unpause"),
    "unpause": ("Resumed", "pause"),
    "archive": ("Archived", "unarchive"),
    "delete": ("Deleted", "restore"),
    "unarchive": ("Brought back", None),
    "restore": ("Brought back", None),
    "retry": ("Trying again with", None),
    "approve-plan": ("Approved", None),
    "move": ("Moved", None),
    "prioritise": ("Changed the priority of", None),
}


@live_page(routes, "/list")
def listing() -> Page:
    project, query, order = required_project(), task_query(), request.args.get("sort") or table.USUAL_ORDER
    layout = chosen_layout(project)
    rows = part(
        "views/list_parts.html", "rows", table.of(layout, query, order, exchange.number("page", 1)), order, query
    )
    regions: Regions = {"rows": rows, "workflows": part("board/parts.html", "switcher", layout, layout.in_use())}
    return Page("views/list.html", project, regions, lambda: {"columns": layout.graph.columns})


@routes.post("/list")
def act() -> ResponseReturnValue:
    """A button's value is an action, and after colons the priority, or the column and its role, that it needs."""
    action, *values = request.form.get("action", "").split(":")
    if not (ids := " ".join(request.form.getlist("ids")).split()):
        return replies.stay("Tick some tasks first.")
    more = dict(zip(("column", "role") if action == "move" else ("priority",), values, strict=False))
    result = bulk.apply(Bulk.parse({"ids": ids, "action": action, **more}))
    done, opposite = _DONE[action]
    said = [f"{done} {counted(len(result.changed), 'task')}." if result.changed else "Nothing changed."]
    if reasons := list(result.refused.values()):
        said += [*reasons[:2], *([f"{len(reasons) - 2} more could not be changed."] if reasons[2:] else [])]
    back = opposite and result.changed and Undo(url_for(".act"), {"action": opposite, "ids": " ".join(result.changed)})
    return replies.stay(" ".join(said), undo=back or None)


@live_page(routes, "/graph")
def graph() -> Page:
    project, query = required_project(), task_query()
    found = chains.of(project, query)
    drawn = part("views/graph_parts.html", "graph", found, diagram.arrange(list(found.cards), found.edges), query)
    return Page("views/graph.html", project, {"graph": drawn})


@live_page(routes, "/activity")
def activity() -> Page:
    project, query, everything = required_project(), task_query(), exchange.flag("everything")
    found = feed.latest(
        project, query, everything=everything, limit=EVENTS_A_PAGE + 1, before=exchange.number("before")
    )
    older = found[-2].event.id if len(found) > EVENTS_A_PAGE else None
    drawn = part("views/activity_parts.html", "feed", found[:EVENTS_A_PAGE], older, everything, query)
    return Page("views/activity.html", project, {"feed": drawn}, subject="")

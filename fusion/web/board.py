from datetime import timedelta
from functools import lru_cache
from typing import Any

from flask import Blueprint, Response, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.api import exchange
from fusion.forges import pulls
from fusion.plugins.offers import slots
from fusion.store import projects, settings
from fusion.store.projects import Project
from fusion.tasks import board, layouts, readiness
from fusion.tasks.board import Card, Pile
from fusion.tasks.layouts import Layout
from fusion.tasks.models import find
from fusion.web.filters import here_with
from fusion.web.pages import Page, Regions, live_page, part, required_project
from fusion.workflow.graph import Role

routes = Blueprint("board", __name__)

routes.add_app_template_filter(board.field_text)

_PARTS = "board/parts.html"


@live_page(routes, "/")
def show() -> Page:
    return _page(archive=False)


@live_page(routes, "/archive")
def archive() -> Page:
    return _page(archive=True)


@routes.before_request
def follow_links() -> ResponseReturnValue | None:
    """`/?task=FN-1` opens that task, and a bare `/` the project that this browser was last in."""
    if request.endpoint != "board.show":
        return None
    if wanted := request.args.get("task"):
        return redirect(url_for("tasks.show", task_id=find(wanted, deleted_too=True).id), 303)
    last = request.cookies.get(_last_project_cookie())
    if "projectId" not in request.args and last in [str(each.id) for each in projects.every()[1:]]:
        return redirect(here_with(projectId=last), 303)
    return None


@routes.after_app_request
def remember_project(response: Response) -> Response:
    chosen = request.args.get("projectId", "")
    is_page = response.mimetype == "text/html" and response.status_code == 200
    if is_page and chosen.isdecimal() and chosen != request.cookies.get(_last_project_cookie()):
        response.set_cookie(_last_project_cookie(), chosen, timedelta(days=365), httponly=True, samesite="Lax")
    return response


def task_query() -> str:
    """The search box and the filters beside it, as one query."""
    filters = (f"{name}:{value}" for name in ("status", "priority") if (value := request.args.get(name)))
    return " ".join([request.args.get("q", ""), *filters]).strip()


def chosen_layout(project: Project) -> Layout:
    return layouts.of(project, request.args.get("workflow", ""))


def _last_project_cookie() -> str:
    return f"{current_app.config['SESSION_COOKIE_NAME']}-project"


def _page(*, archive: bool) -> Page:
    project, query = required_project(), task_query()
    layout = chosen_layout(project)
    pages = {column.id: exchange.number(f"page-{column.id}", 1) for column in layout.graph.columns}
    piles = board.piles(layout, query, pages, archive=archive)
    chosen, queue = settings.of(project), board.merge_queue(project)
    problems = readiness.model_problem(chosen), layout.usual.id != chosen.workflow
    regions: Regions = {"notices": part(_PARTS, "notices", project, chosen, *problems)}
    regions["workflows"] = part(_PARTS, "switcher", layout, layout.in_use(archive=archive), piles)
    regions |= {"target": part(_PARTS, "target", project, chosen), "pause": part(_PARTS, "pause_all", project, chosen)}
    badges = pulls.badges(card.id for pile in piles for card in pile.cards if not card.outcome)
    has_queue = not layout.is_narrowed or any(card.id in queue.tasks for pile in piles for card in pile.cards)
    csrf_token = current_app.config["CSRF_TOKEN"]
    drawn = slots.board(project.id, piles)
    regions["header-actions"] = drawn.header
    for pile in piles:
        cards = Markup().join(
            _card(
                card,
                badges.get(card.id),
                card.whence(pile.workflow_id, pile.column),
                drawn.badges.get(card.id),
                csrf_token,
            )
            for card in pile.cards
        )
        queued = queue if pile.column == layout.graph.column_for(Role.REVIEW) and has_queue else None
        regions[f"pile-{pile.column.id}"] = part(
            _PARTS, "pile", pile, cards, query, queued, drawn.footers.get(pile.column.id)
        )
        regions[f"count-{pile.column.id}"] = part(_PARTS, "count", pile)

    if archive:
        deleted = Markup().join(part(_PARTS, "card", card) for card in board.recently_deleted(project))
        regions["deleted"] = part(_PARTS, "deleted", deleted)

    def context() -> dict[str, Any]:
        showing = next((each for each in piles if each.column.id == request.args.get("column")), _most_urgent(piles))
        return {"piles": piles, "archive": archive, "showing": showing.column.id, "layout": layout}

    return Page("board/show.html", project, regions, context)


@lru_cache(1024)
def _card(card: Card, pull: pulls.Badge | None, whence: str, badges: Markup | None, csrf_token: str) -> Markup:
    return part(_PARTS, "card", card, pull, whence, badges)


def _most_urgent(piles: list[Pile]) -> Pile:
    """The column that a phone opens on."""
    return max(piles, key=lambda pile: (pile.needs_you, any(not card.outcome for card in pile.cards), bool(pile.cards)))

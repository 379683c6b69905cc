import time

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.overview import recap
from fusion.store import projects
from fusion.tasks import needs
from fusion.web import replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part

NEEDS_A_PAGE = 30

routes = Blueprint("inbox", __name__, url_prefix="/inbox")


@live_page(routes, "")
def show() -> Page:
    every = projects.every()
    names = {each.id: each.name for each in every} if len(every) > 1 else {}
    found = needs.oldest(NEEDS_A_PAGE)
    drawn = Markup().join(
        part("inbox/parts.html", "need", each, names, part(f"inbox/{each.source}.html", "answer", each.about))
        for each in found
    )
    regions: Regions = {
        "needs": part("inbox/parts.html", "needs", drawn, needs.count() - len(found)),
        "recap": part("inbox/parts.html", "recap", recap.of_this_visit(), names),
    }
    return Page("inbox/show.html", chosen_project(), regions, subject="", everywhere=True)


@routes.before_request
def note_the_visit() -> None:
    """Here, since the page is also built for every live update, which is no visit."""
    if request.endpoint == "inbox.show":
        recap.look(time.time())


@routes.post("/seen")
def seen() -> ResponseReturnValue:
    recap.look(time.time(), caught_up=True)
    return replies.stay()


@routes.get("/count")
def count() -> str:
    """For a tab in the background, which has no socket."""
    return str(needs.count() or "")


@routes.app_template_global()
def needs_count() -> Markup:
    return Markup(count())

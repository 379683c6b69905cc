from flask import Blueprint, request

from fusion.api import exchange
from fusion.operations import audit
from fusion.store import projects
from fusion.store.events import Area
from fusion.web.pages import Page, Regions, live_page, part

EVENTS_A_PAGE = 50

routes = Blueprint("audit", __name__)


@live_page(routes, "/audit")
def show() -> Page:
    filters, every = audit.parse(request.args), projects.every()
    found = audit.latest(filters, EVENTS_A_PAGE + 1, exchange.number("before"))
    older = found[-2].id if len(found) > EVENTS_A_PAGE else None
    names = {each.id: each.name for each in every} if len(every) > 1 else {}
    regions: Regions = {"trail": part("system/trail.html", "trail", found[:EVENTS_A_PAGE], older, filters, names)}
    project = next((each for each in every if each.id == filters.get("projectId")), None)
    return Page("system/audit.html", project, regions, lambda: {"filters": filters, "areas": Area}, everywhere=True)

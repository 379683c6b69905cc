import time

from flask import Blueprint

from fusion.api.usage import days
from fusion.usage import report, words
from fusion.web.pages import Page, Regions, live_page, part, required_project

routes = Blueprint("usage", __name__)
routes.add_app_template_global(words, "usage_words")  # type: ignore[arg-type]

_REGIONS = ("caps", "spend", "results", "limits", "tasks")


@live_page(routes, "/usage")
def show() -> Page:
    found = report.of(required_project(), days(), time.time())
    regions: Regions = {name: part("usage/parts.html", name, found) for name in _REGIONS}
    return Page("usage/show.html", found.project, regions, lambda: {"days": len(found.days)}, subject="")

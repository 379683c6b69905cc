"""A workflow as SVG, for the editor, a dry run and a task's page."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate

from flask import Blueprint
from markupsafe import Markup

from fusion.designer import yields
from fusion.designer.trail import Trail
from fusion.web import workflow_layout
from fusion.web.pages import part
from fusion.workflow.graph import Graph

routes = Blueprint("workflow_drawing", __name__)
routes.add_app_template_filter(yields.short, "outcome")

Name = tuple[str, str]  # The sort of part, and its key.


def draw(
    graph: Graph,
    *,
    link: Callable[[str, str], str] | None = None,
    chosen: Name | None = None,
    wrong: Iterable[Name] = (),
    unapproved: Iterable[str] = (),
    trail: Trail | None = None,
) -> Markup:
    marks = {"chosen": chosen, "wrong": set(wrong), "unapproved": set(unapproved)}
    layout = workflow_layout.arrange(graph)
    return part("workflows/drawing.html", "drawing", graph, layout, workflow_layout, link, marks, trail)


@routes.app_template_filter()
def fitted(text: str, room: float, size: float) -> str:
    """SVG cannot shorten text itself, so its width at that font size is estimated."""
    text = " ".join(text[:200].split())
    ends = list(accumulate(size * _ems(each) for each in text))
    return text if not ends or ends[-1] <= room else text[: sum(end <= room - size for end in ends)].rstrip() + "…"


@lru_cache(1024)
def _ems(letter: str) -> float:
    if letter in "MWmw@→" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    return 0.34 if letter in " .,:;·'!|iljtfrI-" else 0.7 if letter.isupper() else 0.61

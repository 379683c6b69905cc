"""One box that finds any task, page or project, and runs the commonest commands."""

from dataclasses import dataclass, field

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.errors import BadInput
from fusion.store import projects, settings
from fusion.store.projects import Project
from fusion.tasks import board
from fusion.text import one_line
from fusion.web.pages import chosen_project, part
from fusion.web.places import PLACES, address

MOST_OF_A_KIND = 7

routes = Blueprint("palette", __name__)


@dataclass(frozen=True)
class Choice:
    label: str
    icon: str
    url: str
    hint: str = ""
    posts: dict[str, str] = field(default_factory=dict)
    """The fields of a form to send. With none, it is a link."""


@routes.get("/palette")
def show() -> ResponseReturnValue:
    project, typed = chosen_project(), request.args.get("q", "").strip()
    words = typed.lower().split()

    def fitting(choices: list[Choice]) -> list[Choice]:
        found = [each for each in choices if all(word in f"{each.label} {each.hint}".lower() for word in words)]
        return sorted(found, key=lambda each: not each.label.lower().startswith(typed.lower()))[:MOST_OF_A_KIND]

    groups = {
        "Go to": fitting(_pages(project.id if project else None, every_section=bool(typed))),
        "Projects": fitting(_projects(project)),
        "Commands": fitting(_commands(project)) if project else [],
        "Tasks": _tasks(typed) if typed else [],
        "New": _new(project, typed) if project and typed else [],
    }
    choices = part("palette/parts.html", "choices", groups, request.args.get("q", ""))
    return choices if request.htmx else render_template("palette/show.html", project=project, choices=choices)


def _pages(project_id: int | None, *, every_section: bool) -> list[Choice]:
    if not every_section:
        return [Choice(place.label, place.icon, address(place.path, project_id)) for place in PLACES]
    return [
        Choice(section.label, place.icon, address(section.path, project_id), place.label * (len(place.sections) > 1))
        for place in PLACES
        for section in place.sections
    ]


def _projects(here: Project | None) -> list[Choice]:
    return [Choice(each.name, "folder", address("/", each.id), "Project") for each in projects.every() if each != here]


def _commands(project: Project) -> list[Choice]:
    paused, pause = settings.of(project).global_pause, url_for("settings.pause", key="globalPause")
    return [
        Choice("New task", "plus", f"{address('/', project.id)}#new"),
        Choice(
            "Resume all" if paused else "Pause all",
            "play" if paused else "paused",
            pause,
            posts={"paused": str(not paused)},
        ),
    ]


def _tasks(typed: str) -> list[Choice]:
    try:
        found = board.newest(f"FN-{typed}" if typed.isdecimal() else typed, MOST_OF_A_KIND)
    except BadInput:  # As for a filter that is half typed.
        return []
    return [Choice(task.headline, "done" if task.outcome else "open", f"/tasks/{task.id}", task.id) for task in found]


def _new(project: Project, typed: str) -> list[Choice]:
    """A link, so that Enter on a search that found nothing starts no agent."""
    return [
        Choice(
            f"Describe a task: {one_line(typed, 60)}",
            "plus",
            f"{url_for('board.show', projectId=project.id, new=typed)}#new",
        )
    ]

"""A live page is a function that returns a Page. It is called for the first visit and again after each change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, get_template_attribute, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.store import projects
from fusion.store.projects import Project

ROWS_A_PAGE = 100


@dataclass(frozen=True)
class Feed:
    """A region that only grows at its end, so only its new and changed items are sent. Each has an HTML id."""

    items: tuple[Markup, ...]

    def __html__(self) -> str:
        return "".join(self.items)


Regions = dict[str, Markup | Feed]


@dataclass(frozen=True)
class Page:
    template: str
    project: Project | None
    regions: Regions
    """The parts that stay live, by the id of the element that holds each."""
    context: Callable[[], dict[str, Any]] = field(default=dict)
    """For the rest of the template. Live updates do not compute it."""
    subject: str | None = None
    """The one task whose progress it shows. None: that of any task of the project. Empty: that of none."""
    everywhere: bool = False
    """It shows all projects, and not only its own."""


class NoProjectYet(Exception):
    pass


BUILDERS: dict[str, Callable[..., Page]] = {}


def live_page(routes: Blueprint, *rules: str) -> Callable[[Callable[..., Page]], Callable[..., Page]]:
    def register(build: Callable[..., Page]) -> Callable[..., Page]:
        def show(**arguments: str) -> ResponseReturnValue:
            try:
                page = build(**arguments)
            except NoProjectYet:
                return redirect(url_for("setup.show"), 303)
            return render_template(page.template, project=page.project, regions=page.regions, **page.context())

        for rule in rules:
            routes.add_url_rule(rule, build.__name__, show)
        BUILDERS[f"{routes.name}.{build.__name__}"] = build
        return build

    return register


def part(template: str, macro: str, *arguments: Any, **named: Any) -> Markup:
    rendered: Markup = get_template_attribute(template, macro)(*arguments, **named)
    return rendered


def chosen_project() -> Project | None:
    """The one that the address names, or else the first."""
    if wanted := request.args.get("projectId"):
        return projects.pick(wanted)
    return next(iter(projects.every()), None)


def required_project() -> Project:
    if not (project := chosen_project()):
        raise NoProjectYet
    return project

"""The pages. A route parses, calls one verb and renders."""

from flask import Flask
from htmx_flask import Htmx

from fusion.web import (
    access,
    assets,
    audit,
    board,
    diagnostics,
    errors,
    filters,
    live,
    projects,
    settings,
    setup,
    skills,
    task_actions,
    tasks,
    usage,
)

__all__ = ["install", "live"]


def install(app: Flask) -> None:
    Htmx(app)
    for part in (access, errors, filters, live):
        part.install(app)
    for resource in (assets, audit, board, diagnostics, projects, settings, setup, skills, task_actions, tasks, usage):
        app.register_blueprint(resource.routes)

from flask import Blueprint, render_template

from fusion.harness.skills import catalog
from fusion.store import projects
from fusion.web.pages import chosen_project

routes = Blueprint("skills", __name__)


@routes.get("/settings/skills")
def index() -> str:
    """A fragment, so that the settings page does not wait for git."""
    return render_template("skills/index.html", **catalog.of(chosen_project() or projects.pick(None)).document())

"""Plugins on the settings page and on a task's."""

from functools import partial

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fusion.api import exchange
from fusion.plugins import copies, documents, models, plugins
from fusion.plugins.instance import Instance
from fusion.plugins.models import Plugin
from fusion.plugins.offers import slots
from fusion.store.projects import Project
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.web import replies, task_tabs
from fusion.web.pages import Regions, part

routes = Blueprint("plugins", __name__, url_prefix="/plugins")
_PARTS = "plugins/parts.html"


def listing(project: Project) -> Markup:
    found = [(row, documents.plugin(row), slots.section(row.id)) for row in models.of(project)]
    return part(_PARTS, "listing", found)


@routes.get("/new")
def new() -> str:
    """Apart from the page, since looking through the installed packages takes a while."""
    return part(_PARTS, "installer", exchange.project(), copies.on_offer(), plugins.TRUST)


@routes.post("")
def install() -> ResponseReturnValue:
    return _told("Installed", plugins.install(exchange.project(), request.form.get("source", "")))


@routes.post("/<slug>/<any(enable, disable):verb>")
def switch(slug: str, verb: str) -> ResponseReturnValue:
    return _told(f"{verb.capitalize()}d", plugins.set_enabled(exchange.project(), slug, verb == "enable"))


@routes.post("/<slug>/reload")
def reload(slug: str) -> ResponseReturnValue:
    return _told("Reloaded", plugins.reload(exchange.project(), slug))


@routes.post("/<slug>/remove")
def remove(slug: str) -> ResponseReturnValue:
    return replies.stay(f"Removed {plugins.remove(exchange.project(), slug).name}.")


@routes.post("/<slug>/settings")
def configure(slug: str) -> ResponseReturnValue:
    """A secret's box that is left empty changes nothing."""
    project, form = exchange.project(), replies.form_fields()
    declared = models.find(project, slug).manifest["settings"]
    sent = {key: form[f"setting-{key}"] for key in declared if f"setting-{key}" in form}
    given = {key: value for key, value in sent.items() if value or declared[key]["type"] != "secret"}
    given |= {form["forget"]: ""} if "forget" in form else {}
    return _told("Saved the settings of", plugins.configure(project, slug, given))


def _told(done: str, row: Plugin) -> ResponseReturnValue:
    return replies.stay(f"{done} {row.name}. {row.reason}".strip())


def _tabs(task: Task) -> list[task_tabs.Tab]:
    return [
        task_tabs.Tab(f"plugin-{each.slug}", partial(_draw, each), 80, label=each.manifest.name)
        for each in slots.with_tabs(task.project_id)
    ]


def _draw(instance: Instance, task: Task, card: Card) -> Regions:
    return {"tab": part(_PARTS, "tab", slots.tab(instance, task))}


task_tabs.SOURCES.append(_tabs)

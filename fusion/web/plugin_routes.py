"""Plugins' own addresses. They are here, and not with the API, because a page's button gets a toast from them."""

from flask import Blueprint, Response, send_from_directory
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.errors import NotFound
from fusion.plugins import models, running, views
from fusion.plugins.instance import Instance
from fusion.plugins.offers import routes as offered
from fusion.store import projects
from fusion.web import replies

routes = Blueprint("plugin_routes", __name__, url_prefix="/api/plugins/<plugin_id>")


@routes.get("/static/<path:name>")
def static(plugin_id: str, name: str) -> Response:
    return send_from_directory(_instance(plugin_id).context.folder / "static", name)


@routes.route("/<path:path>", methods=offered.METHODS)
def answer(plugin_id: str, path: str) -> ResponseReturnValue:
    body, form = request.get_data(), replies.form_fields()
    asked = views.Request(request.method, request.args.to_dict(), form, body)
    reply = offered.answer(_instance(plugin_id), f"/{path}", asked)
    if isinstance(reply, views.Response):
        return Response(reply.body, reply.status, content_type=reply.content_type)
    return replies.stay(reply.message) if request.htmx or "csrf" in request.form else {"message": reply.message}


def _instance(slug: str) -> Instance:
    """`projectId` may be left out while only one project runs the plugin, or only one has it."""
    found = [each.project_id for each in running.every() if each.slug == slug]
    found = found or [row.project_id for row in models.every() if row.slug == slug]
    project = projects.pick(request.args.get("projectId") or (found[0] if len(found) == 1 else None))
    if instance := running.named(project.id, slug):
        return instance
    row = models.find(project, slug)
    raise NotFound(f"The plugin {row.name} is not running. {row.error or row.reason or 'Enable it.'}", "PLUGIN_STOPPED")

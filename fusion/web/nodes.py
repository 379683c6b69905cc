from datetime import datetime

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from fusion.cluster import documents, membership
from fusion.cluster import projects as sharing
from fusion.store import nodes, projects
from fusion.store.database import postgres
from fusion.text import listed
from fusion.web import replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part

routes = Blueprint("nodes", __name__, url_prefix="/nodes")
routes.add_app_template_global(lambda: bool(postgres()), "in_a_cluster")
routes.add_app_template_global(nodes.name_of, "node_name")
_PARTS = "nodes/parts.html"


@live_page(routes, "")
def show() -> Page:
    found = [(each, datetime.fromisoformat(each["seenAt"]).timestamp()) for each in documents.every()]
    regions: Regions = {"nodes": part(_PARTS, "nodes", found), "shared": part(_PARTS, "projects", projects.every())}
    return Page("nodes/show.html", chosen_project(), regions, everywhere=True)


@routes.post("/<name>/drain")
def drain(name: str) -> ResponseReturnValue:
    membership.drain(name, request.form.get("draining") != "False")
    return replies.stay()


@routes.post("/<name>/remove")
def remove(name: str) -> ResponseReturnValue:
    return replies.stay(f"Removed {membership.remove(name).name}. Starting it again brings it back.")


@routes.post("/projects/<project_id>/share")
def share(project_id: str) -> ResponseReturnValue:
    lacks = sharing.share(projects.pick(project_id))
    return replies.stay(f"Shared. Clones lack {listed(lacks)}." if lacks else "Shared.")


@routes.post("/projects/<project_id>/unshare")
def stop_sharing(project_id: str) -> ResponseReturnValue:
    sharing.stop_sharing(projects.pick(project_id))
    return replies.stay("Its tasks run and land here again.")

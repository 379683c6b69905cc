from typing import Annotated

from flask import Blueprint
from pydantic import Field
from typing_extensions import TypedDict

from fusion.cluster import documents, membership
from fusion.cluster import projects as sharing
from fusion.inputs import Input
from fusion.store import projects

routes = Blueprint("nodes", __name__)


class Drain(Input):
    draining: Annotated[bool, Field(description="False has it take work again")] = True


class Share(Input):
    remote: Annotated[str, Field(max_length=200)] = "origin"


class Sharing(TypedDict):
    """`clonesLack` names what the project's checkout has, and other nodes' clones will not."""

    shared: bool
    clonesLack: list[str]


@routes.get("/nodes")
def index() -> list[documents.Node]:
    """List the machines that share the board. On SQLite there are none."""
    return documents.every()


@routes.post("/nodes/<name>/drain")
def drain(name: str, body: Drain) -> documents.Node:
    """Have a node finish its steps and start no other."""
    return documents.one(membership.drain(name, body.draining))


@routes.delete("/nodes/<name>")
def remove(name: str) -> documents.Node:
    """Forget a node that has stopped, and its own provider keys."""
    was = documents.one(membership.find(name))
    membership.remove(name)
    return was


@routes.post("/projects/<project_id>/share")
def share(project_id: str, body: Share) -> Sharing:
    """Let every node work on a project. Its checkpoints and landings are then pushed to its remote."""
    return {"shared": True, "clonesLack": sharing.share(projects.pick(project_id), body.remote)}


@routes.delete("/projects/<project_id>/share")
def stop_sharing(project_id: str) -> Sharing:
    """Bring a project's work back to this node, and land here again."""
    sharing.stop_sharing(projects.pick(project_id))
    return {"shared": False, "clonesLack": []}

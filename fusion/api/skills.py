from flask import Blueprint

from fusion.api import exchange
from fusion.harness.skills import catalog
from fusion.tasks.documents import Document

routes = Blueprint("skills", __name__)


@routes.get("/skills")
def index() -> Document:
    return catalog.of(exchange.project()).document()

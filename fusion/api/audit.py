from flask import Blueprint, Response, request

from fusion.api import exchange
from fusion.operations import audit, documents

routes = Blueprint("audit", __name__)


@routes.get("/audit")
def index() -> Response:
    found = audit.since(audit.parse(request.args), exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([documents.event(event) for event in found], [event.id for event in found])

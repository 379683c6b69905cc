import time

from flask import Blueprint

from fusion.api import exchange
from fusion.tasks.documents import Document
from fusion.usage import documents, report

routes = Blueprint("usage", __name__)


@routes.get("/usage")
def show() -> Document:
    return documents.usage(report.of(exchange.project(), days(), time.time()))


def days() -> int:
    return exchange.number("days", report.USUAL_DAYS, 1, report.MOST_DAYS)

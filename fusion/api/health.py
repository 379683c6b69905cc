from typing import Literal

from flask import Blueprint
from typing_extensions import TypedDict

routes = Blueprint("health", __name__)


class Health(TypedDict):
    status: Literal["ok"]


@routes.get("/health")
def health() -> Health:
    """Say that the server is up."""
    return {"status": "ok"}

"""It is here, and not with the API, because it must know who gets in."""

from typing import Any

from flask import Blueprint, Flask, current_app

from fusion.web.access import is_open_to_all

routes = Blueprint("openapi", __name__)


@routes.get("/api/openapi.json")
def show() -> dict[str, Any]:
    """Describe this API, in OpenAPI 3.1."""
    if "openapi" not in current_app.extensions:
        current_app.extensions["openapi"] = document(current_app)
    described: dict[str, Any] = current_app.extensions["openapi"]
    return described


def document(app: Flask) -> dict[str, Any]:
    from fusion.api.openapi import operations

    return operations.document(app, is_open_to_all)

"""The JSON API. A route parses, calls one verb and renders."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from fusion.api.discovery import blueprints


def install(app: Flask) -> None:
    assert isinstance(app.json, DefaultJSONProvider)
    app.json.sort_keys = False
    for routes in blueprints(__name__):
        app.register_blueprint(routes, url_prefix="/api", name=f"api_{routes.name}")

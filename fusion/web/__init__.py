"""The pages. A route parses, calls one verb and renders."""

from flask import Flask
from htmx_flask import Htmx

from fusion.api.discovery import blueprints
from fusion.web import access, errors, filters, live

__all__ = ["install", "live"]


def install(app: Flask) -> None:
    Htmx(app)
    for part in (access, errors, filters, live):
        part.install(app)
    for routes in blueprints(__name__):
        app.register_blueprint(routes)

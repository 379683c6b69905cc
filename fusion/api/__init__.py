"""The JSON API. A route parses, calls one verb and renders."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from fusion.api import audit, diagnostics, export, health, projects, providers, settings, skills, tasks, usage


def install(app: Flask) -> None:
    assert isinstance(app.json, DefaultJSONProvider)
    app.json.sort_keys = False
    for resource in (audit, diagnostics, export, health, projects, providers, settings, skills, tasks, usage):
        app.register_blueprint(resource.routes, url_prefix="/api", name=f"api_{resource.routes.name}")

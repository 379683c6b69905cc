"""The JSON API. A route parses, calls one verb and renders."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from fusion.api import parameters, streams
from fusion.api.discovery import blueprints


def install(app: Flask) -> None:
    assert isinstance(app.json, DefaultJSONProvider)
    app.json.sort_keys = False
    app.extensions["streams"] = streams.Streams()
    for routes in blueprints(__name__):
        app.register_blueprint(routes, url_prefix="/api", name=f"api_{routes.name}")
    for endpoint, rule in {rule.endpoint: rule for rule in app.url_map.iter_rules()}.items():
        if wanted := parameters.declared(app.view_functions[endpoint], rule):
            app.view_functions[endpoint] = parameters.supplying(app.view_functions[endpoint], wanted)

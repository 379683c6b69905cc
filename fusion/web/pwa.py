"""What makes the board an app that a phone can install."""

import json

from flask import Blueprint, Response, render_template, url_for

from fusion.resources import STATIC
from fusion.web import assets

routes = Blueprint("pwa", __name__)


@routes.get("/manifest.webmanifest")
def manifest() -> Response:
    return Response((STATIC / "app/manifest.json").read_text(), mimetype="application/manifest+json")


@routes.get("/service-worker.js")
def service_worker() -> Response:
    """It controls only what lies under its own address. The version in its text makes a browser replace it."""
    build = json.dumps({"version": assets.version(), "offline": url_for(".offline")})
    source = (STATIC / "js/service_worker.js").read_text()
    return Response(f"const BUILD = {build};\n{source}", mimetype="text/javascript")


@routes.get("/offline")
def offline() -> str:
    return render_template("pwa/offline.html")

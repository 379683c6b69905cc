"""Static files, at addresses that change whenever any of them does, so that browsers may keep them for good."""

import hashlib
from functools import cache

from flask import Blueprint, Response, request

from fusion.resources import STATIC, TEMPLATES

routes = Blueprint("assets", __name__)


@routes.get("/static/fusion.css")
def stylesheet() -> Response:
    """The component files as one, in one request. Cascade layers make their order irrelevant, but for the first."""
    files = sorted((STATIC / "css").glob("*.css"), key=lambda path: (path.stem != "layers", path.stem))
    return Response("\n".join(path.read_text() for path in files), mimetype="text/css")


@routes.app_template_global()
def asset(name: str) -> str:
    return f"/static/{name}?v={version()}"


@routes.after_app_request
def keep_for_good(response: Response) -> Response:
    if request.path.startswith("/static/") and response.status_code == 200 and request.args.get("v") == version():
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    return response


@cache
def version() -> str:
    """Templates count too: an open page reloads when this changes, since its frame must match its regions."""
    paths = sorted([*STATIC.rglob("*"), *TEMPLATES.rglob("*")])
    contents = (path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(b"".join(contents)).hexdigest()[:10]

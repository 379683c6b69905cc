"""Each browser's mode and theme. They live in a cookie, so that the server draws a page in them from the start."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from zlib import crc32

from flask import Blueprint, Response, make_response, render_template, request, url_for

from fusion.errors import BadInput, NotFound
from fusion.web import replies, themes
from fusion.web.pages import chosen_project
from fusion.web.themes import Theme

COOKIE = "fusion-appearance"
KEPT_FOR = timedelta(days=400)  # The most that browsers allow.
MODES = ("system", "light", "dark")

routes = Blueprint("appearance", __name__)


@dataclass(frozen=True)
class Appearance:
    theme: Theme
    mode: str

    def canvas(self, system: str) -> str:
        """The page's background, on a device that is set to light or to dark."""
        is_dark = (system if self.mode == "system" else self.mode) == "dark"
        return (self.theme.dark if is_dark else self.theme.light)["canvas"]


@routes.get("/appearance")
def show() -> str:
    return render_template("appearance.html", project=chosen_project(), themes=themes.every().values(), modes=MODES)


@routes.post("/appearance")
def choose() -> Response:
    theme, mode = request.form.get("theme"), request.form.get("mode")
    if theme not in themes.every() or mode not in MODES:
        raise BadInput("There is no such theme or mode. Reload the page and choose again.")
    response = make_response(replies.stay())
    response.set_cookie(COOKIE, f"{theme}.{mode}", KEPT_FOR, secure=request.is_secure, httponly=True, samesite="Lax")
    return response


@routes.get("/static/themes.css")
@routes.get("/static/themes/<name>.css")
def stylesheet(name: str | None = None) -> Response:
    if not (css := "".join(theme.css for theme in themes.every().values() if name in (None, theme.name))):
        raise NotFound("There is no such theme.")
    response = Response(css, mimetype="text/css")
    if request.args.get("v") == _version():
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    return response


@routes.app_template_global()
def appearance() -> Appearance:
    """Whatever the cookie does not name properly is the default."""
    theme, _, mode = request.cookies.get(COOKIE, "").partition(".")
    return Appearance(themes.every().get(theme) or themes.every()[themes.DEFAULT], mode if mode in MODES else MODES[0])


@routes.app_template_global()
def theme_stylesheet(name: str | None = None) -> str:
    """With no name, that of every theme."""
    return url_for("appearance.stylesheet", name=name, v=_version())


@cache
def _version() -> str:
    return f"{crc32(''.join(theme.css for theme in themes.every().values()).encode()):x}"

"""Who gets in: a known Host, the token or the cookie made from it, and for a cookie's writes, a CSRF check."""

import hashlib
import hmac
import ipaddress
import os
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Blueprint, Flask, current_app, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from fusion.errors import FusionError
from fusion.store import settings
from fusion.store.secrets import access_token
from fusion.tasks import readiness
from fusion.text import one_line
from fusion.web.pages import chosen_project

OPEN_TO_ALL = {"api_health.health", "access.login", "appearance.stylesheet", "assets.stylesheet", "static"}

routes = Blueprint("access", __name__)


class NotSignedIn(FusionError):
    code = "UNAUTHORIZED"
    status = 401


class Forbidden(FusionError):
    status = 403


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask) -> None:
    """Everything is derived from the token, so changing it signs every browser out."""
    token = access_token()

    def derived(purpose: str) -> str:
        return hmac.new(token.encode(), purpose.encode(), hashlib.sha256).hexdigest()

    app.session_interface = _Sessions()
    app.config.update(
        TOKEN=token,
        SECRET_KEY=derived("session"),
        # One value for all of the user's browsers, since a live update is rendered once for all of them.
        CSRF_TOKEN=derived("csrf")[:32],
        SESSION_COOKIE_NAME=f"fusion-{derived('cookie')[:8]}",  # Cookies ignore ports, and boards may share a host.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=90),
    )
    app.before_request(_guard)


@routes.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    given = request.values.get("token")
    if given is None or not _matches(given.strip(), "TOKEN"):
        return render_template("access/login.html", wrong=given is not None), 200 if given is None else 401
    session.permanent, session["signed_in"] = True, True
    project = chosen_project()
    is_ready = project and not readiness.model_problem(settings.of(project))
    return redirect(url_for("board.show" if is_ready else "setup.show", projectId=request.args.get("projectId")), 303)


@routes.post("/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("access.login"), 303)


def _guard() -> None:
    if not _is_our_host(request.host):
        message = f"Fusion does not answer to {one_line(request.host, 80)}. Add the name to FUSION_ALLOWED_HOSTS."
        raise Forbidden(message, "FOREIGN_HOST")
    if request.origin is not None and request.origin.partition("://")[2].lower() != request.host.lower():
        raise Forbidden("Requests from other sites are refused.", "FOREIGN_ORIGIN")
    if request.endpoint in OPEN_TO_ALL:
        return
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _matches(bearer.strip(), "TOKEN"):
        return
    if not session.get("signed_in"):
        raise NotSignedIn("Send the access token as `Authorization: Bearer TOKEN`. `fusion token` prints it.")
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        proof = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if not _matches(proof, "CSRF_TOKEN"):
            raise Forbidden("This form is out of date. Reload the page and try again.", "BAD_CSRF_TOKEN")


def _is_our_host(host: str) -> bool:
    """A foreign name that resolves to this machine is how a web page would reach it. A bare address cannot be one."""
    listens_on = current_app.config["LISTENS_ON"].lower()
    named = os.environ.get("FUSION_ALLOWED_HOSTS", "").lower().replace(",", " ").split()
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name in ("localhost", listens_on, *named):
            return True
        return ipaddress.ip_address(name).is_loopback or listens_on in ("0.0.0.0", "::")
    except ValueError:
        return False


def _matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), current_app.config[secret].encode())

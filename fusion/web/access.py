"""Who gets in: a known Host, the token or a device's cookie, and for a cookie's writes, a CSRF check."""

import ipaddress
import os
import re
import time
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Blueprint, Flask, current_app, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from fusion import signatures
from fusion.api import hooks
from fusion.devices import address, pairing, roster
from fusion.devices.models import csrf_token, derived
from fusion.errors import FusionError
from fusion.store import settings
from fusion.store.secrets import access_token
from fusion.tasks import readiness
from fusion.text import one_line
from fusion.web import assets, hangups
from fusion.web.pages import chosen_project

OPEN_TO_ALL = ("/api/health", "/login", "/pair", "/manifest.webmanifest", "/service-worker.js", "/offline")
_OWN_PAGE = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")  # Browsers read a backslash as a slash, and skip tabs.

routes = Blueprint("access", __name__)


class NotSignedIn(FusionError):
    code = "UNAUTHORIZED"
    status = 401


class Forbidden(FusionError):
    status = 403


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        """Gunicorn believes X-Forwarded-Proto only from this machine. The public address needs no header."""
        public = address.public() if session.modified else ""  # Flask asks this even when it sets no cookie.
        is_public = public == request.origin or urlsplit(public).netloc == request.host.lower()
        return request.is_secure or (is_public and public.startswith("https:"))


def install(app: Flask) -> None:
    """Everything is derived from the token, so changing it signs every browser out."""
    roster.drop_outdated()
    app.session_interface = _Sessions()
    app.config.update(
        TOKEN=access_token(),
        SECRET_KEY=derived("session"),
        CSRF_TOKEN=csrf_token(),
        SESSION_COOKIE_NAME=f"fusion-{derived('cookie')[:8]}",  # Cookies ignore ports, and boards may share a host.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=roster.LONGEST_ABSENCE),
    )
    app.before_request(_guard)


@routes.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    given = request.values.get("token")
    if given is None and not _is_signed_in():
        return render_template("access/login.html", wrong=False)
    if given is not None and not _matches(given.strip(), "TOKEN"):
        return render_template("access/login.html", wrong=True), 401
    return _let_in()


@routes.route("/pair", methods=["GET", "POST"])
def pair() -> ResponseReturnValue:
    """Only the form uses a code up, so that a link preview does not."""
    code = request.values.get("code", "")[:40]
    if request.method != "POST":
        return render_template("access/pair.html", code=code, wrong=False)
    if not pairing.redeem(code):
        return render_template("access/pair.html", code=code, wrong=True), 401
    return _let_in(url_for("devices.show"))


@routes.post("/logout")
def logout() -> ResponseReturnValue:
    if _is_signed_in():
        roster.revoke(roster.find(session["device"]))
    session.clear()
    return redirect(url_for("access.login"), 303)


@routes.get("/connection")
def connection() -> dict[str, str]:
    """What an open page asks when it may have missed an upgrade, or been signed out."""
    return {"version": assets.version(), "device": session.get("device", ""), "csrf": current_app.config["CSRF_TOKEN"]}


def is_open_to_all(rule: str) -> bool:
    return rule in OPEN_TO_ALL or rule.startswith("/static/")


def _let_in(welcome: str | None = None) -> ResponseReturnValue:
    if not _is_signed_in():
        session.permanent, session["device"] = True, roster.admit(request.user_agent.string).id
    if _OWN_PAGE.fullmatch(asked := request.args.get("next", "")):
        return redirect(asked, 303)
    project = chosen_project()
    is_ready = project and not readiness.model_problem(settings.of(project))
    usual = url_for("board.show" if is_ready else "setup.show", projectId=request.args.get("projectId"))
    return redirect(welcome or usual, 303)


def _guard() -> None:
    if not _is_our_host(request.host):
        advice = "Give the address to `fusion settings --global publicUrl`, or add the name to FUSION_ALLOWED_HOSTS."
        raise Forbidden(f"Fusion does not answer to {one_line(request.host, 80)}. {advice}", "FOREIGN_HOST")
    if request.origin is not None and not _is_our_origin(request.origin.lower()):
        raise Forbidden("Requests from other sites are refused.", "FOREIGN_ORIGIN")
    if request.url_rule and is_open_to_all(request.url_rule.rule):
        return
    if hooks.is_signed(current_app.view_functions.get(request.endpoint or "")):
        return
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _matches(bearer.strip(), "TOKEN"):
        return
    if not _is_signed_in():
        raise NotSignedIn("Send the access token as `Authorization: Bearer TOKEN`. `fusion token` prints it.")
    hangups.hold(session["device"])
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        proof = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if not _matches(proof, "CSRF_TOKEN"):
            raise Forbidden("This form is out of date. Reload the page and try again.", "BAD_CSRF_TOKEN")


def _is_signed_in() -> bool:
    seen_at = roster.last_seen(session["device"]) if "device" in session else None
    if seen_at is not None and time.time() - seen_at > roster.SEEN_EVERY:
        roster.note_seen(session["device"])
        session.modified = True  # Renews the cookie, so a device in use stays signed in.
    return seen_at is not None


def _is_our_host(host: str) -> bool:
    """A foreign name that resolves to this machine is how a web page would reach it. A bare address cannot be one."""
    listens_on = current_app.config["LISTENS_ON"].lower()
    named = os.environ.get("FUSION_ALLOWED_HOSTS", "").lower().replace(",", " ").split()
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name in ("localhost", listens_on, *named) or address.is_loopback(name):
            return True
        if name and name == urlsplit(address.public()).hostname:
            return True
        return bool(ipaddress.ip_address(name)) and listens_on in ("0.0.0.0", "::")
    except ValueError:
        return False


def _is_our_origin(origin: str) -> bool:
    """A proxy may keep quiet about HTTPS, or send its own Host."""
    host = request.host.lower()
    return origin in (f"{request.scheme}://{host}", f"https://{host}") or origin == address.public()


def _matches(given: str, secret: str) -> bool:
    return signatures.same(given, current_app.config[secret])

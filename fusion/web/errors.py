"""The edge of every request: an error becomes JSON, a toast or a page, by who asked."""

import re

from flask import Flask, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import make_response, request
from werkzeug.exceptions import HTTPException

from fusion.api.exchange import refusal
from fusion.errors import DatabaseLost, FusionError
from fusion.web import replies

# An MCP client that is refused looks under /.well-known for a way to sign in, and cannot read a page.
_FOR_PROGRAMS = ("/api/", "/mcp/", "/.well-known/")
_LONGEST_RETURN = 1300  # Escaped once more, it still fits in the request line that gunicorn accepts.
_SENTENCES = {
    404: "There is nothing at this address.",
    405: "This address does not take that method.",
    413: "The request is larger than the limit of {limit:,} bytes.",
    500: "Something went wrong in Fusion. The server's log has the details.",
}


def install(app: Flask) -> None:
    app.register_error_handler(FusionError, lambda error: _reply(str(error), error.code, error.status))
    app.register_error_handler(DatabaseLost, lambda error: _reply(str(error), "NO_DATABASE", 503))
    app.register_error_handler(HTTPException, _http_error)


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    message = _SENTENCES.get(status, "").format(limit=request.max_content_length) or error.description or error.name
    return _reply(message, error.name.upper().replace(" ", "_"), status)


def _reply(message: str, code: str, status: int) -> ResponseReturnValue:
    if f"{request.path}/".startswith(_FOR_PROGRAMS) or request.headers.get("Upgrade") or code == "FOREIGN_HOST":
        return refusal(message, code, status)
    if status == 401:
        login = url_for("access.login", next=_page_asked_for())
        return make_response("", 401, redirect=login) if request.htmx else redirect(login, 303)
    if request.htmx:
        return replies.toast(message, tone="error"), status
    return render_template("error.html", message=message, status=status), status


def _page_asked_for() -> str | None:
    """A form cannot be sent again, so signing in leads back to the page that held it."""
    is_page = request.method == "GET" and not request.htmx
    page = request.full_path if is_page else re.sub(r"^https?://[^/]*", "", request.referrer or "")
    page = page.removesuffix("?")
    return page if 1 < len(page) <= _LONGEST_RETURN else None

"""Answering a form. With htmx the page stays as it is and shows a toast; as plain HTML it is loaded again."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import flash, redirect, render_template
from flask.typing import ResponseReturnValue
from htmx_flask import make_response, request


@dataclass(frozen=True)
class Undo:
    url: str
    fields: dict[str, str] = field(default_factory=dict)


def stay(message: str = "", *, undo: Undo | None = None, link: str | None = None) -> ResponseReturnValue:
    if request.htmx:
        return toast(message, undo=undo, link=link) if message else ("", 204)
    came_from = urlsplit(request.referrer or "/")
    return go(f"/{came_from.path.lstrip('/')}?{came_from.query}".rstrip("?"), message)


def go(url: str, message: str = "") -> ResponseReturnValue:
    if message:
        flash(message)
    return make_response("", redirect=url) if request.htmx else redirect(url, 303)


def toast(message: str, *, tone: str = "plain", undo: Undo | None = None, link: str | None = None) -> str:
    return render_template("toast.html", message=message, tone=tone, undo=undo, link=link)


def form_fields() -> dict[str, str]:
    """A name that was sent twice keeps its last value, which is how a ticked box overrides its hidden twin."""
    return {name: values[-1].replace("\r\n", "\n") for name, values in request.form.lists() if name != "csrf"}

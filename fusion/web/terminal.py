"""The terminal page, with the project's saved scripts."""

from typing import Any

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue

from fusion.store import settings
from fusion.web import headers, replies
from fusion.web.pages import Page, Regions, live_page, part
from fusion.web.workbench import chosen_spot
from fusion.workbench import launching, scripts, terminals
from fusion.workbench.schemas import NewScript
from fusion.workbench.spots import Spot
from fusion.workbench.terminals import Terminal

routes = Blueprint("terminal", __name__, url_prefix="/workbench")

_PARTS = "workbench/terminal_parts.html"


@live_page(routes, "/terminal")
def show() -> Page:
    spot = chosen_spot()
    here, saved = terminals.sessions.at(spot.folder), scripts.of(spot.project)
    shown = next((each for each in here if each.id == request.args.get("session")), here[0] if here else None)
    elsewhere = {each.spot.folder: each.spot for each in terminals.sessions.every() if each not in here}
    regions: Regions = {
        "sessions": part(_PARTS, "sessions", spot, here, shown),
        "elsewhere": part(_PARTS, "elsewhere", list(elsewhere.values())),
        "scripts": part(_PARTS, "scripts", spot, saved),
    }
    return Page(
        "workbench/terminal.html",
        spot.project,
        regions,
        lambda: {
            "spot": spot,
            "shown": shown,
            "edited": next((each for each in saved if each.name == request.args.get("edit")), None),
            "sandboxed": launching.is_sandboxed(spot),
            "network": settings.of(spot.project).allow_network,
        },
        subject="terminal",
    )


@routes.after_request
def allow_inline_styles(response: Response) -> Response:
    """xterm.js draws with them."""
    if request.endpoint == "terminal.show":
        response.headers.update(headers.content_policy(style_src="'self' 'unsafe-inline'"))
    return response


@routes.post("/terminal")
def open_shell() -> ResponseReturnValue:
    return _go_to(terminals.open_shell(chosen_spot()))


@routes.post("/terminal/<terminal_id>/close")
def close(terminal_id: str) -> ResponseReturnValue:
    terminal = terminals.sessions.find(terminal_id)
    terminals.close(terminal)
    return replies.go(_address(".show", terminal.spot))


@routes.post("/scripts")
def save_script() -> ResponseReturnValue:
    spot, new = chosen_spot(), NewScript.parse(replies.form_fields())
    script = scripts.add(spot.project, new.name, new.command, replace=new.replace)
    return replies.go(_address(".show", spot, session=request.args.get("session")), f"Saved {script.name}.")


@routes.post("/scripts/<name>/run")
def run_script(name: str) -> ResponseReturnValue:
    spot = chosen_spot()
    return _go_to(terminals.run_script(spot, scripts.find(spot.project, name)))


@routes.post("/scripts/<name>/remove")
def remove_script(name: str) -> ResponseReturnValue:
    spot = chosen_spot()
    scripts.remove(script := scripts.find(spot.project, name))
    return replies.stay(f"Removed {name}.", undo=replies.Undo(_address(".save_script", spot), script.document()))


def _go_to(terminal: Terminal) -> ResponseReturnValue:
    return replies.go(_address(".show", terminal.spot, session=terminal.id))


def _address(endpoint: str, spot: Spot, **more: Any) -> str:
    more.update(spot.query)
    return url_for(endpoint, **more)

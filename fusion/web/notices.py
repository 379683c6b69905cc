"""The pages and forms of notices."""

from secrets import token_urlsafe
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from fusion.notices import catalogue, deliveries, receivers
from fusion.notices.models import Kind, Receiver
from fusion.notices.schemas import NewReceiver, ReceiverChanges
from fusion.store import projects, settings
from fusion.web import replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part

SHOWN = 20

routes = Blueprint("notices", __name__, url_prefix="/notices")
_PARTS = "notices/parts.html"


@live_page(routes, "")
def show() -> Page:
    regions: Regions = {
        "receivers": part(_PARTS, "receivers", receivers.every(), catalogue.TOPICS, settings.of(None).public_url),
        "deliveries": part(_PARTS, "deliveries", deliveries.recent(limit=SHOWN), True),
    }
    return Page("notices/show.html", chosen_project(), regions, subject="")


@routes.get("/new")
def new() -> str:
    kind = Kind.WEBHOOK if request.args.get("kind") == Kind.WEBHOOK else Kind.MESSAGE
    blank = _form(Receiver(kind=kind, name="", events=catalogue.usual()))
    return render_template("notices/new.html", project=chosen_project(), suggested=token_urlsafe(24), **blank)


@live_page(routes, "/<receiver_id>")
def edit(receiver_id: str) -> Page:
    receiver = receivers.find(receiver_id)
    regions: Regions = {
        "receiver": part(_PARTS, "row", receiver, catalogue.TOPICS, False),
        "deliveries": part(_PARTS, "deliveries", deliveries.recent(receiver), False),
    }
    return Page("notices/edit.html", chosen_project(), regions, lambda: _form(receiver), subject="")


@routes.post("")
def add() -> ResponseReturnValue:
    return _to_the_list(f"Added {receivers.add(NewReceiver.parse(_fields())).name}. Send it a test.")


@routes.post("/<receiver_id>")
def change(receiver_id: str) -> ResponseReturnValue:
    return _to_the_list(f"Saved {receivers.change(receiver_id, ReceiverChanges.parse(_fields())).name}.")


@routes.post("/<receiver_id>/pause")
def set_paused(receiver_id: str) -> ResponseReturnValue:
    receiver = receivers.change(receiver_id, ReceiverChanges.parse({"paused": request.form.get("paused")}))
    return replies.stay(f"{'Paused' if receiver.paused else 'Resumed'} {receiver.name}.")


@routes.post("/<receiver_id>/remove")
def remove(receiver_id: str) -> ResponseReturnValue:
    return _to_the_list(f"Removed {receivers.remove(receiver_id).name}.")


@routes.post("/<receiver_id>/test")
def send_test(receiver_id: str) -> ResponseReturnValue:
    return replies.stay(f"Sent a test to {deliveries.send_test(receivers.find(receiver_id)).receiver.name}.")


@routes.post("/deliveries/<delivery_id>/resend")
def resend(delivery_id: str) -> ResponseReturnValue:
    return replies.stay(f"Sent it to {deliveries.send_again(delivery_id).receiver.name}.")


def _form(receiver: Receiver) -> dict[str, Any]:
    choices = {each.id: each.name for each in [*projects.every(), receiver.project] if each}
    return {"receiver": receiver, "topics": catalogue.TOPICS, "choices": choices}


def _fields() -> dict[str, Any]:
    """A box that is left empty changes nothing."""
    given = {name: value for name, value in replies.form_fields().items() if value.strip()}
    exact = given.pop("kinds", "").replace(",", " ").split()
    return {"projectId": None, **given, "events": [*request.form.getlist("events"), *exact]}


def _to_the_list(message: str) -> ResponseReturnValue:
    return replies.go(url_for(".show", projectId=request.args.get("projectId")), message)

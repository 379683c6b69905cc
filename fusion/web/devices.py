from flask import Blueprint, current_app, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from fusion.api.devices import reachable_at
from fusion.devices import address, pairing, push, roster
from fusion.devices.pairing import Invitation
from fusion.devices.schemas import Naming
from fusion.store import settings
from fusion.web import replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part

routes = Blueprint("devices", __name__, url_prefix="/devices")

_PARTS = "devices/parts.html"


@live_page(routes, "")
def show() -> Page:
    return _page(None)


@routes.post("")
def invite() -> str:
    """The code is shown only in this answer, since only its digest is kept."""
    invitation = pairing.invite(reachable_at())
    if request.headers.get("HX-Request"):
        return part(_PARTS, "swapped_in", invitation, pairing.MINUTES)
    page = _page(invitation)
    return render_template(page.template, project=page.project, regions=page.regions, **page.context())


@routes.post("/address")
def set_address() -> ResponseReturnValue:
    settings.save(None, settings.parse({"publicUrl": replies.form_fields().get("publicUrl") or None}))
    return replies.go(url_for(".show"), "Saved the address.")


@routes.post("/<device_id>/rename")
def rename(device_id: str) -> ResponseReturnValue:
    roster.rename(roster.find(device_id), Naming.parse(replies.form_fields()).name)
    return replies.stay("Renamed.")


@routes.post("/<device_id>/revoke")
def revoke(device_id: str) -> ResponseReturnValue:
    device = roster.find(device_id)
    roster.revoke(device)
    if device.id == session.get("device"):
        return replies.go(url_for("access.login"))
    return replies.stay(f"Signed {device.name} out.")


@routes.post("/<device_id>/mute")
def unsubscribe(device_id: str) -> ResponseReturnValue:
    push.unsubscribe(roster.find(device_id))
    return replies.stay()


@routes.post("/<device_id>/test")
def send_test(device_id: str) -> ResponseReturnValue:
    device = roster.find(device_id)
    push.send_test(device)
    return replies.stay(f"Sent a notification to {device.name}.")


def _page(invitation: Invitation | None) -> Page:
    regions: Regions = {
        "devices": part(_PARTS, "devices", roster.every()),
        "pairing-state": part(_PARTS, "state", pairing.is_open()),
    }

    def context() -> dict[str, object]:
        return {
            "this": session.get("device", ""),
            "invitation": invitation,
            "minutes": pairing.MINUTES,
            "reachable_at": reachable_at(),
            "public": address.public(),
            "only_loopback": address.is_loopback(current_app.config["LISTENS_ON"]),
            "port": request.environ["SERVER_PORT"],
        }

    return Page("devices/show.html", chosen_project(), regions, context)

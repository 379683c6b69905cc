from urllib.parse import urlsplit

from flask import Blueprint, request
from typing_extensions import TypedDict

from fusion.api.exchange import Created
from fusion.devices import address, pairing, push, push_service, roster, schemas
from fusion.devices.schemas import Device, Naming, Pairing, Subscription

routes = Blueprint("devices", __name__)


class PushKey(TypedDict):
    publicKey: str


@routes.get("/devices")
def index() -> list[Device]:
    """List the browsers that are signed in."""
    return [schemas.device(each) for each in roster.every()]


@routes.post("/devices/pairing")
def invite() -> Created[Pairing]:
    """Make a one-time code that signs a device in, in place of any earlier code."""
    return schemas.invitation(pairing.invite(reachable_at())), 201


@routes.patch("/devices/<device_id>")
def rename(device_id: str, body: Naming) -> Device:
    """Rename a device."""
    device = roster.find(device_id)
    roster.rename(device, body.name)
    return schemas.device(device)


@routes.delete("/devices/<device_id>")
def revoke(device_id: str) -> Device:
    """Sign a device out, close its connections and end its notifications."""
    device = roster.find(device_id)
    roster.revoke(device)
    return schemas.device(device)


@routes.get("/devices/push-key")
def push_key() -> PushKey:
    """Give the public key that a browser subscribes to notifications with."""
    return {"publicKey": push_service.public_key()}


@routes.put("/devices/<device_id>/push")
def subscribe(device_id: str, body: Subscription) -> Device:
    """Turn a device's notifications on, with its browser's push subscription."""
    device = roster.find(device_id)
    push.subscribe(device, body.model_dump())
    return schemas.device(device)


@routes.delete("/devices/<device_id>/push")
def unsubscribe(device_id: str) -> Device:
    """Turn a device's notifications off."""
    device = roster.find(device_id)
    push.unsubscribe(device)
    return schemas.device(device)


@routes.post("/devices/<device_id>/push/test")
def send_test(device_id: str) -> Device:
    """Send a device a notification now."""
    device = roster.find(device_id)
    push.send_test(device)
    return schemas.device(device)


def reachable_at() -> str:
    """The public address, or else the one that this request came to, unless only this machine can use that."""
    here = request.origin or request.host_url.rstrip("/")
    return address.public() or ("" if address.is_loopback(urlsplit(here).hostname or "") else here)

"""Cutting a revoked device's websockets, event streams and previews, which outlast the check that let them in.

It shuts the request's own socket down, so a route needs to know nothing of it.
"""

import socket
from contextlib import AbstractContextManager, suppress
from functools import partial

from flask import Blueprint, Response, after_this_request, request

from fusion.devices import roster
from fusion.devices.models import DEVICES
from fusion.store.changes import Change, listening
from fusion.workbench import previews

routes = Blueprint("hangups", __name__)

_FROM_ANOTHER_PROCESS = Change()
_held: dict[socket.socket, str] = {}


def watching() -> AbstractContextManager[None]:
    return listening(partial(_notice, _signed_in()))


def hold(device_id: str) -> None:
    """Tie this request's connection to the device for as long as it is answered."""
    if (connection := request.environ.get("gunicorn.socket")) is None:
        return
    if request.headers.get("Upgrade"):
        _keep(connection, device_id)
        return

    @after_this_request
    def keep_a_stream(response: Response) -> Response:
        if response.mimetype == "text/event-stream":
            _keep(connection, device_id)
            response.call_on_close(lambda: _held.pop(connection, None))
        return response


@routes.teardown_app_request
def release_a_websocket(error: BaseException | None) -> None:
    if request.headers.get("Upgrade") and (connection := request.environ.get("gunicorn.socket")):
        _held.pop(connection, None)


def _keep(connection: socket.socket, device_id: str) -> None:
    _held[connection] = device_id
    if roster.last_seen(device_id) is None:  # Revoked since it was let in.
        _cut(connection)


def _notice(known: set[str], change: Change) -> None:
    if change.subject != DEVICES and change != _FROM_ANOTHER_PROCESS:
        return
    signed_in = _signed_in()
    if known - signed_in:
        previews.change_keys()
    known.intersection_update(signed_in)
    known.update(signed_in)
    for connection, device_id in _held.copy().items():
        if device_id not in signed_in:
            _cut(connection)


def _signed_in() -> set[str]:
    return {device.id for device in roster.every()}


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)

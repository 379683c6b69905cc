"""Anything that can sign a JSON object."""

import json

from werkzeug.datastructures import Headers

from fusion import signatures
from fusion.errors import BadInput
from fusion.signals.alerts import Alert, Payload, Provider, required, text

_FIELDS = ("id", "title", "body", "severity", "groupingKey", "link", "status")


def _is_genuine(headers: Headers, body: bytes, secret: str) -> bool:
    return signatures.is_right(headers.get(signatures.HEADER, ""), secret, body)


def _delivery_id(headers: Headers, payload: Payload) -> str:
    """Not `id` alone, which an alert shares with its resolve."""
    return json.dumps([text(payload, name) for name in _FIELDS])


def _alert(event: str, payload: Payload) -> Alert:
    for name in _FIELDS:
        if isinstance(payload.get(name), dict | list | bool):
            raise BadInput(f"{name} must be text or a number.")
    own_id = required(payload, "id")
    resolved = text(payload, "status").lower() in ("resolved", "recovered", "closed", "ok")
    return Alert(
        key=text(payload, "groupingKey") or own_id,
        title=text(payload, "title") if resolved else required(payload, "title"),
        body=text(payload, "body"),
        severity=text(payload, "severity"),
        link=text(payload, "link"),
        resolved=resolved,
    )


PROVIDER = Provider("webhook", "Webhook", _is_genuine, _alert, _delivery_id, action_field="status")

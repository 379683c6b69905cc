"""What every provider's deliveries come down to, and what a provider must say about them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from werkzeug.datastructures import Headers

from fusion.errors import BadInput
from fusion.tasks.models import Priority

Payload = dict[str, Any]

_PRIORITIES = {
    **dict.fromkeys(("critical", "fatal", "urgent", "p1"), Priority.URGENT),
    **dict.fromkeys(("error", "high", "p2"), Priority.HIGH),
    **dict.fromkeys(("info", "low", "note", "debug", "p4", "p5"), Priority.LOW),
}


@dataclass(frozen=True)
class Alert:
    key: str
    """The same for every alert of one incident."""
    title: str
    body: str = ""
    severity: str = ""
    link: str = ""
    resolved: bool = False
    run: int = 0
    """Grows with each run of a CI job, since an old run can end after a newer one."""

    @property
    def priority(self) -> Priority:
        return _PRIORITIES.get(self.severity.lower(), Priority.NORMAL)


def json_object(body: bytes) -> Payload:
    try:
        payload = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(f"The body is not JSON in UTF-8: {error}.", "BAD_JSON") from None
    if not isinstance(payload, dict):
        raise BadInput("The body must be a JSON object.", "BAD_JSON")
    return payload


@dataclass(frozen=True)
class Provider:
    name: str
    label: str
    is_genuine: Callable[[Headers, bytes, str], bool]
    """Given the headers, the raw body and the secret."""
    alert: Callable[[str, Payload], Alert | None]
    """Given the event and the payload. None: it tells of no incident."""
    delivery_id: Callable[[Headers, Payload], str] = lambda headers, payload: ""
    """The same on every retry. With none, the body stands for it."""
    event_header: str = ""
    action_field: str = "action"
    parse: Callable[[bytes], Payload] = json_object
    is_forge: bool = False


def at(payload: Any, path: str) -> Any:
    """Follows names separated by dots. Senders leave out, or set to null, whatever does not apply."""
    for name in path.split("."):
        payload = payload.get(name) if isinstance(payload, dict) else None
    return payload


def text(payload: Any, *paths: str) -> str:
    """The first of these fields that holds words or a number."""
    values = (at(payload, path) for path in paths)
    return next(filter(None, (str(each).strip() for each in values if type(each) in (str, int, float))), "")


def required(payload: Any, *paths: str) -> str:
    if found := text(payload, *paths):
        return found
    raise BadInput(f"{paths[0]} is required, as text or a number.")


def number(payload: Any, path: str) -> int:
    found = at(payload, path)
    return found if type(found) is int and 0 < found < 2**63 else 0


def items(payload: Any, path: str) -> list[Any]:
    found = at(payload, path)
    return found if isinstance(found, list) else []


def facts(payload: Any, **paths: str) -> str:
    """A line for each field that is there, under its keyword."""
    found = ((name.replace("_", " ").capitalize(), text(payload, path)) for name, path in paths.items())
    return "\n".join(f"{name}: {value}" for name, value in found if value)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))

"""Speaking to a browser's push service: RFC 8030, encrypted by RFC 8291 and signed by RFC 8292."""

import json
import os
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any
from urllib.parse import urlsplit

from fusion.devices import address
from fusion.errors import FusionError
from fusion.notices.following import retry_after
from fusion.store import secrets
from fusion.store.database import transaction
from fusion.text import one_line

TIMEOUT = 10
TIME_TO_LIVE = 6 * 3600

_KEY = "vapid-key"
# With a topic, a phone that was out of reach gets only the last message. Apple wants one that is valid base64.
_HEADERS = {"Urgency": "high", "Topic": "needsyou"}
_PRIVATE_NAME = re.compile(r"[^.]*|.*\.(\d+|local|localhost|internal|lan|home|arpa|test|invalid|example)|.*:.*")


class Refused(FusionError):
    code = "PUSH_FAILED"
    status = 424  # Not 502, which a page takes for a proxy that cannot reach Fusion.


class Gone(Refused):
    """The subscription has ended."""


class Unavailable(Refused):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def send(subscription: dict[str, Any], message: dict[str, Any]) -> None:
    from pywebpush import WebPushException, webpush

    service = f"The push service at {urlsplit(subscription['endpoint']).hostname}"
    data, claims = json.dumps(message, ensure_ascii=False), {"sub": _contact()}
    try:
        webpush(subscription, data, _private_key(), claims, timeout=TIMEOUT, ttl=TIME_TO_LIVE, headers=_HEADERS)
    except OSError as error:  # Its text holds the endpoint, which is a secret.
        raise Unavailable(f"{service} could not be reached.") from error
    except WebPushException as error:
        status, reply = error.response.status_code, error.response
        if status in (404, 410):
            raise Gone("The browser has ended its subscription. Turn notifications on again there.") from error
        if status in (408, 429) or status >= 500:
            wait = retry_after(reply.headers.get("Retry-After"))
            raise Unavailable(f"{service} answered {status}.", wait) from error
        raise Refused(f"{service} refused it with {status}. {one_line(reply.text, 100)}".strip()) from error


def public_key() -> str:
    """What a browser subscribes with."""
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    key = ec.derive_private_key(int.from_bytes(urlsafe_b64decode(_private_key() + "=")), ec.SECP256R1())
    return _text(key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def _private_key() -> str:
    return secrets.reveal(_KEY) or _new_private_key()


def _new_private_key() -> str:
    from cryptography.hazmat.primitives.asymmetric import ec

    made = _text(ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value.to_bytes(32))
    with transaction():
        key = secrets.reveal(_KEY) or made  # Another request may have been first.
        secrets.save(_KEY, key)
    return key


def _contact() -> str:
    """Apple refuses a contact at localhost or at a reserved name."""
    host = urlsplit(address.public()).hostname or ""
    usual = "mailto:fusion@example.com" if _PRIVATE_NAME.fullmatch(host) else f"https://{host}"
    return os.environ.get("FUSION_PUSH_CONTACT") or usual


def _text(raw: bytes) -> str:
    return urlsafe_b64encode(raw).decode().rstrip("=")

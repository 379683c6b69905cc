"""What the verbs accept, and what the API and the command line show."""

from base64 import urlsafe_b64decode
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from fusion.devices import address, models
from fusion.devices.pairing import Invitation
from fusion.inputs import Input, Words
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill


def _is_a_push_service(url: str) -> str:
    parts = urlsplit(url)
    is_private = parts.scheme == "https" or (parts.scheme == "http" and address.is_loopback(parts.hostname or ""))
    if not (is_private and parts.hostname and parts.port != 0 and "@" not in parts.netloc):
        raise ValueError("must be an https address")
    return url


def _is_a_public_key(text: str) -> str:
    from cryptography.hazmat.primitives.asymmetric import ec

    point = urlsafe_b64decode(text + "==")
    ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    return text


class Keys(Input):
    """The sizes are those of RFC 8291, in base64url."""

    p256dh: Annotated[str, Field(alias="p256dh", pattern=r"^[A-Za-z0-9_-]{87}=?$"), AfterValidator(_is_a_public_key)]
    auth: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{22}(==)?$")]


class Subscription(Input):
    """As a browser's `PushSubscription.toJSON()` gives it."""

    endpoint: Annotated[str, Field(max_length=4000, pattern=r"^[!-~]+$"), AfterValidator(_is_a_push_service)]
    keys: Keys
    expiration_time: float | None = None


class Naming(Input):
    name: Annotated[Words, Field(max_length=60)]


class Device(TypedDict):
    id: str
    name: str
    createdAt: str
    lastSeenAt: str
    push: bool
    pushProblem: str


class Pairing(TypedDict):
    """It has no `url` while the board has no address that another device can reach."""

    code: str
    url: str | None
    expiresAt: str


def device(row: models.Device) -> Device:
    return fill(Device, row, createdAt=timestamp(row.created_at), lastSeenAt=timestamp(row.seen_at))


def invitation(made: Invitation) -> Pairing:
    return {"code": made.code, "url": made.link, "expiresAt": timestamp(made.expires_at)}

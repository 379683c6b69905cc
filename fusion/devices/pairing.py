"""Signing a device in with a short code in place of the token. There is one code at a time."""

import hmac
import time
from dataclasses import dataclass
from secrets import choice
from typing import TYPE_CHECKING

from fusion.devices.models import DEVICES, PairingCode, derived
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import transaction

if TYPE_CHECKING:
    from segno import QRCode

MINUTES = 10
MOST_GUESSES = 10

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_AS_MEANT = str.maketrans("OIL", "011", "- ")


@dataclass(frozen=True)
class Invitation:
    code: str
    link: str | None  # None: it is not known where other devices reach the board.
    expires_at: float

    def qr(self) -> "QRCode":
        import segno

        return segno.make_qr(self.link or self.code, error="m")


def invite(address: str) -> Invitation:
    code = "-".join("".join(choice(_ALPHABET) for _ in range(4)) for _ in range(2))
    invitation = Invitation(code, f"{address}/pair?code={code}" if address else None, time.time() + 60 * MINUTES)
    with transaction():
        PairingCode.delete().execute()
        PairingCode.create(digest=_digest(code), expires_at=invitation.expires_at)
        events.record("device:invited", "Made a pairing code.", None, DEVICES)
    return invitation


def is_open() -> bool:
    return _current() is not None


def redeem(code: str) -> bool:
    """Uses the code up if it is right. Too many wrong ones use it up as well."""
    if not is_open():  # Anyone may ask, so do not queue for the write lock without cause.
        return False
    with transaction():
        if not (current := _current()):
            return False
        is_right = hmac.compare_digest(current.digest, _digest(code))
        current.wrong_guesses += not is_right
        if is_right or current.wrong_guesses >= MOST_GUESSES:
            current.delete_instance()
            announce(Change(None, DEVICES))
        else:
            current.save()
    return is_right


def _current() -> PairingCode | None:
    return PairingCode.get_or_none(PairingCode.expires_at > time.time())


def _digest(code: str) -> str:
    """Keyed, since a code this short could be found from a plain hash."""
    return derived(f"pairing {code.strip().upper().translate(_AS_MEANT)}")

"""Every signed-in browser is a device. Its cookie works for as long as its row exists."""

import time
from contextlib import suppress
from secrets import token_hex

from peewee import OperationalError, fn

from fusion.devices import push
from fusion.devices.models import DEVICES, Device, derived
from fusion.errors import NotFound
from fusion.store import events
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.text import one_line

SEEN_EVERY = 300
LONGEST_ABSENCE = 90 * 24 * 3600

# In order, since a browser also names those that it descends from.
_BROWSERS = {"Edg": "Edge", "OPR/": "Opera", "SamsungBrowser": "Samsung Internet", "Firefox/": "Firefox"}
_BROWSERS |= {"FxiOS": "Firefox", "CriOS": "Chrome", "Chrome/": "Chrome", "AppleWebKit": "Safari"}
_SYSTEMS = {"iPhone": "iPhone", "iPad": "iPad", "Android": "Android", "CrOS": "ChromeOS", "Macintosh": "Mac"}
_SYSTEMS |= {"Windows": "Windows", "Linux": "Linux"}


def every() -> list[Device]:
    return list(Device.select().order_by(Device.created_at))


def find(device_id: str) -> Device:
    if not (device := Device.get_or_none(Device.id == device_id.strip().lower())):
        raise NotFound(f"There is no device {one_line(device_id, 40)}. It may have been revoked.", "DEVICE_NOT_FOUND")
    return device


def admit(user_agent: str) -> Device:
    with transaction():
        drop_outdated()
        device = Device.create(id=token_hex(6), name=_name(user_agent), token_mark=_token_mark())
        events.record("device:added", f"{device.name} signed in.", None, DEVICES, device=device.id)
    return device


def last_seen(device_id: str) -> float | None:
    """None if it is not signed in."""
    seen_at: float | None = Device.select(Device.seen_at).where(Device.id == device_id).scalar()
    return seen_at


def note_seen(device_id: str) -> None:
    with suppress(OperationalError), transaction():  # On a full disk, pages must still open.
        Device.update(seen_at=time.time()).where(Device.id == device_id).execute()


def rename(device: Device, name: str) -> None:
    was, device.name = device.name, one_line(name)
    with transaction():
        device.save()
        events.record("device:renamed", f"Renamed {was} to {device.name}.", None, DEVICES, device=device.id)


def revoke(device: Device) -> None:
    with transaction():
        push.forget(device)
        device.delete_instance()
        events.record("device:revoked", f"{device.name} was signed out.", None, DEVICES, device=device.id)


def drop_outdated() -> None:
    """Those of an earlier token, those long unseen, and those that a backup brought back, perhaps once revoked."""
    replaced_at = events.since(0, ("board:restored", "board:imported")).select(fn.MAX(Event.at)).scalar() or 0
    is_absent = Device.seen_at < time.time() - LONGEST_ABSENCE
    is_outdated = (Device.token_mark != _token_mark()) | is_absent | (Device.created_at < replaced_at)
    for device in list(Device.select().where(is_outdated)):
        revoke(device)


def _token_mark() -> str:
    return derived("device")[:8]


def _name(user_agent: str) -> str:
    browser = next((name for sign, name in _BROWSERS.items() if sign in user_agent), "A browser")
    system = next((name for sign, name in _SYSTEMS.items() if sign in user_agent), None)
    return f"{browser} on {system}" if system else browser

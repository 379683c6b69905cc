"""Telling a device that a card needs a person."""

import json
from typing import Any

from fusion.devices import push_service
from fusion.devices.models import DEVICES, Device
from fusion.devices.push_service import Gone, Refused, Unavailable
from fusion.errors import WrongState
from fusion.notices import following
from fusion.notices.following import Follower, TryLater
from fusion.store import events, secrets
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.tasks import needs
from fusion.tasks.models import Task
from fusion.text import listed, one_line
from fusion.workflow.outcomes import Ask

REST = 30


def subscribe(device: Device, subscription: dict[str, Any]) -> None:
    """A browser that lost its cookie and signed in again is a new device with the same subscription."""
    with transaction():
        for other in list(Device.select().where(Device.push, Device.id != device.id)):
            if (_subscription(other) or {}).get("endpoint") == subscription["endpoint"]:
                forget(other)
        secrets.save(_secret(device), json.dumps(subscription))
        _FOLLOWER.subscribe(device.id)
        _store(device, push=True, problem="")
        events.record("device:subscribed", f"Turned notifications on for {device.name}.", None, DEVICES)


def unsubscribe(device: Device) -> None:
    with transaction():
        forget(device)
        events.record("device:unsubscribed", f"Turned notifications off for {device.name}.", None, DEVICES)


def forget(device: Device, problem: str = "") -> None:
    secrets.save(_secret(device), None)
    _FOLLOWER.unsubscribe(device.id)
    _store(device, push=False, problem=problem)


def send_test(device: Device) -> None:
    if not device.push:
        raise WrongState(f"Notifications are off for {device.name}. Turn them on in that browser.", "PUSH_OFF")
    body = "You will get one like this when a card needs you."
    _send(device, {"title": "Notifications work", "body": body, "url": "/devices", "tag": "test"})


def _deliver(device_id: str, news: list[Event]) -> bool:
    """Tells of the cards as they stand now, so one that has been answered meanwhile is left out."""
    latest = {event.subject: event.id for event in news}
    tasks = list(needs.waiting_tasks().where(Task.id.in_(list(latest))).order_by(Task.number))
    if not tasks or not (device := Device.get_or_none(Device.id == device_id)):
        return False
    try:
        _send(device, {**_message(tasks), "event": max(latest[task.id] for task in tasks)})
    except Unavailable as error:
        raise TryLater(error.retry_after) from error
    except Refused:  # The device shows why, and asking again would not help.
        return False
    return True


def _message(tasks: list[Task]) -> dict[str, str]:
    if len(tasks) > 1:
        names = listed([task.id for task in tasks])
        return {"title": f"{len(tasks)} cards need you", "body": names, "url": "/inbox", "tag": "inbox"}
    task = tasks[0]
    title = f"{task.id} {'failed' if task.ask == Ask.ERROR else 'needs you'}: {one_line(task.headline, 80)}"
    return {"title": title, "body": one_line(task.reason, 240), "url": f"/tasks/{task.id}", "tag": task.id}


def _send(device: Device, message: dict[str, Any]) -> None:
    subscription = _subscription(device)
    try:
        if not subscription:
            raise Gone("Its subscription cannot be read. Turn notifications on again there.")
        push_service.send(subscription, {**message, "count": needs.count()})
    except Refused as error:
        _note(device, subscription, error)
        raise
    if device.push_problem:
        _note(device, subscription, None)


def _note(device: Device, tried: dict[str, Any] | None, error: Refused | None) -> None:
    with transaction():
        if _subscription(device) != tried:  # It was replaced or turned off while the service was asked.
            return
        if isinstance(error, Gone):
            forget(device, str(error))
        else:
            _store(device, push=True, problem=str(error or ""))


def _store(device: Device, *, push: bool, problem: str) -> None:
    device.push, device.push_problem = push, problem
    device.save()
    announce(Change(None, DEVICES))


def _subscription(device: Device) -> dict[str, Any] | None:
    found: dict[str, Any] | None = json.loads(secrets.reveal(_secret(device)) or "null")
    return found


def _secret(device: Device) -> str:
    return f"push:{device.id}"


_FOLLOWER = following.register(Follower("push", ("task:waiting", "task:failed"), _deliver, rest=REST))

"""Adding, changing and removing the receivers of notices."""

import re
from itertools import count
from secrets import token_hex
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from peewee import JOIN

from fusion.errors import BadInput, NotFound, WrongState
from fusion.notices import catalogue, deliveries, services, webhook
from fusion.notices.models import NOTICES, Kind, Receiver
from fusion.store import events, projects, secrets
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import one_line

if TYPE_CHECKING:
    from fusion.notices.schemas import NewReceiver, ReceiverChanges

MOST = 20

_EXACT_KIND = re.compile(r"[a-z][a-z0-9_-]*:[a-z0-9_-]+")


def every() -> list[Receiver]:
    return list(Receiver.select(Receiver, Project).join(Project, JOIN.LEFT_OUTER).order_by(Receiver.created_at))


def find(wanted: str) -> Receiver:
    """By its id or its name."""
    if not (receiver := Receiver.with_id(wanted) or _named(wanted)):
        raise NotFound("There is no such receiver. `fusion notice list` names them.", "RECEIVER_NOT_FOUND")
    return receiver


def add(new: "NewReceiver") -> Receiver:
    if new.kind == Kind.WEBHOOK and not new.secret:
        raise BadInput("A webhook needs a secret of at least 16 characters to be signed with.")
    service = _service(new.kind, new.address)
    with transaction():
        if Receiver.select().count() >= MOST:
            raise WrongState(f"There are {MOST} receivers, which is the limit. Remove one first.", "TOO_MANY_RECEIVERS")
        names = (f"{service} {number}" if number > 1 else service for number in count(1))
        receiver = Receiver(id=token_hex(4), kind=new.kind, events=catalogue.usual())
        receiver.name = next(name for name in names if not _named(name))
        _apply(receiver, new, service)
        receiver.save(force_insert=True)
        if not receiver.paused:
            deliveries.follower(receiver).subscribe(receiver.id)
        _record(receiver, "added", f"Added the receiver {receiver.name}.")
    return receiver


def change(wanted: str, changes: "ReceiverChanges") -> Receiver:
    """What it is still owed is tried at once. Pausing drops that, and all that happens until it is resumed."""
    service = _service(find(wanted).kind, changes.address) if changes.address else ""
    with transaction():
        receiver = find(wanted)
        follower, was_paused = deliveries.follower(receiver), receiver.paused
        follower.subscribe(receiver.id)
        deliveries.stop_retrying(receiver)
        _apply(receiver, changes, service)
        receiver.save()
        if receiver.paused:
            follower.unsubscribe(receiver.id)
        what = "changed" if receiver.paused == was_paused else "paused" if receiver.paused else "resumed"
        _record(receiver, what, f"{what.capitalize()} the receiver {receiver.name}.")
    return receiver


def remove(wanted: str) -> Receiver:
    with transaction():
        receiver = find(wanted)
        deliveries.follower(receiver).unsubscribe(receiver.id)
        secrets.save(receiver.address_name, None)
        secrets.save(receiver.secret_name, None)
        receiver.delete_instance()
        _record(receiver, "removed", f"Removed the receiver {receiver.name}.")
    return receiver


def _service(kind: str, address: str) -> str:
    if kind == Kind.MESSAGE:
        return services.identify(address)
    webhook.check(address)
    return "Webhook"


def _apply(receiver: Receiver, given: "ReceiverChanges", service: str) -> None:
    if given.name:
        if (other := _named(given.name)) and other.id != receiver.id:
            raise WrongState(f"There is a receiver named {other.name} already. Choose another name.", "NAME_TAKEN")
        receiver.name = given.name
    if given.address:
        secrets.save(receiver.address_name, given.address)
        receiver.service, receiver.masked = service, _masked(receiver.kind, given.address)
    if given.secret:
        if receiver.kind != Kind.WEBHOOK:
            raise BadInput("Only a webhook has a secret. A service's token belongs in its address.")
        secrets.save(receiver.secret_name, given.secret)
    if given.address or given.secret:
        receiver.problem, receiver.failing_since = "", None
    if given.events is not None:
        receiver.events = _checked(receiver.kind, given.events)
    if "project_id" in given.model_fields_set and str(given.project_id) != str(receiver.project_id):
        receiver.project = projects.pick(given.project_id) if given.project_id else None
    if given.paused is not None:
        receiver.paused = given.paused


def _checked(kind: str, chosen: list[str]) -> list[str]:
    if not chosen:
        raise BadInput("Choose at least one event. To send nothing, pause the receiver.")
    for name in chosen:
        if name not in catalogue.TOPICS and not (kind == Kind.WEBHOOK and _EXACT_KIND.fullmatch(name)):
            exact = ", or an exact kind such as task:moved" if kind == Kind.WEBHOOK else ""
            raise BadInput(f"There is no event “{one_line(name)}”. Choose from {', '.join(catalogue.TOPICS)}{exact}.")
    return list(dict.fromkeys(chosen))


def _masked(kind: str, address: str) -> str:
    """In a service's address the host's place often holds a token or a topic. So may a long subdomain."""
    if kind == Kind.MESSAGE:
        return f"{address.partition(':')[0]}://••••"
    parts = urlsplit(address)
    host = re.sub(r"[^.]{12,}(?=\..*\.)", "••••", parts.netloc.rpartition("@")[2])
    return f"{parts.scheme}://{host}/••••"


def _named(name: str) -> Receiver | None:
    return next((each for each in Receiver.select() if each.name.casefold() == name.casefold()), None)


def _record(receiver: Receiver, what: str, text: str) -> None:
    events.record(f"notice:{what}", text, None, NOTICES, receiver=receiver.id)

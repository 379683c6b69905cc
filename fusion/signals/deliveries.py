"""Taking a genuine delivery in. It is stored and acts in one transaction, so it does both once or neither."""

import logging
import time
from collections.abc import Callable
from typing import Any

from werkzeug.datastructures import Headers

from fusion.errors import BadInput, FusionError
from fusion.signals import history, incidents, sources, wording
from fusion.signals.alerts import Alert, Payload, text
from fusion.signals.incidents import Effect
from fusion.signals.models import Delivery, Outcome, Receipt
from fusion.signals.sources import Source
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import db, transaction
from fusion.store.projects import Project
from fusion.text import one_line

LISTENERS: list[Callable[[Project, str, str, dict[str, Any]], str | None]] = []
"""Each is given the project, provider, event and payload of a new or replayed delivery from GitHub or GitLab, inside
its transaction. A sentence that it returns is shown as what became of the delivery."""

log = logging.getLogger(__name__)


def receive(source: Source, headers: Headers, body: bytes) -> Effect:
    provider = source.provider
    event = one_line(headers.get(provider.event_header, "")) if provider.event_header else ""
    delivery = Delivery(project=source.project, provider=provider.name, event=event, body=body, size=len(body))
    try:
        payload, alert = _read(source, delivery)
    except BadInput as error:  # It is kept, since most senders do not show the reply to whoever sets them up.
        with transaction():
            _store(delivery, Effect(Outcome.MALFORMED, str(error)))
        raise
    delivery.receipt = source.digest(provider.delivery_id(headers, payload).encode() or event.encode() + body)
    with transaction(), events.acting(actor="signal"):
        if not (known := Receipt.with_id(delivery.receipt)):
            return _act(source, delivery, payload, alert)
        Delivery.update(copies=Delivery.copies + 1).where(Delivery.receipt == delivery.receipt).execute()
        announce(Change(source.project.id, sources.SUBJECT, chatter=True))
        return Effect(Outcome.IGNORED, "It has been delivered before.", known.task_id)


def replay(delivery_id: int) -> Delivery:
    """Act on it again, as the board now stands."""
    delivery = history.find(delivery_id)
    source = sources.find(delivery.project, delivery.provider)
    payload, alert = _read(source, delivery)
    with transaction():
        delivery.replayed_at = time.time()
        _act(source, delivery, payload, alert)
        events.record("signal:replayed", f"Replayed delivery {delivery.id}.", delivery.project_id, sources.SUBJECT)
    return delivery


def _read(source: Source, delivery: Delivery) -> tuple[Payload, Alert | None]:
    provider = source.provider
    if provider.event_header and not delivery.event:
        raise BadInput(f"The header {provider.event_header} is required.")
    payload = provider.parse(bytes(delivery.body))
    alert = provider.alert(delivery.event, payload)
    happening = f"{delivery.event} {text(payload, provider.action_field)}"
    delivery.title = wording.title((alert and alert.title) or happening)
    return payload, alert


def _act(source: Source, delivery: Delivery, payload: Payload, alert: Alert | None) -> Effect:
    effect = Effect(Outcome.IGNORED, "It tells of no incident.")
    if alert:
        delivery.incident = source.digest(alert.key.encode())
        effect = incidents.report(source, delivery.incident, alert, by_hand=bool(delivery.replayed_at))
        history.supersede(delivery.incident)
    for listener in LISTENERS if source.provider.is_forge else ():
        effect = _tell(listener, delivery, payload, effect)
    Receipt.insert(digest=delivery.receipt, task_id=effect.task_id).on_conflict(
        conflict_target=[Receipt.digest], preserve=[Receipt.task_id]
    ).execute()
    _store(delivery, effect)
    return effect


def _tell(listener: Callable[..., str | None], delivery: Delivery, payload: Payload, effect: Effect) -> Effect:
    """A listener that fails loses only its own work. GitHub never retries, so the delivery must stay for a replay."""
    try:
        with db.savepoint():
            outcome, said = Outcome.HANDLED, listener(delivery.project, delivery.provider, delivery.event, payload)
    except Exception as error:
        log.exception("A listener failed on a delivery from %s", delivery.provider)
        known = isinstance(error, FusionError)
        outcome, said = (
            Outcome.FAILED,
            str(error) if known else "Fusion failed on it. The server's log has the details.",
        )
    if not said:
        return effect
    if effect.outcome is Outcome.IGNORED:
        return Effect(outcome, said, effect.task_id)
    return effect._replace(result=f"{effect.result} {said}")


def _store(delivery: Delivery, effect: Effect) -> None:
    delivery.outcome, delivery.result, delivery.task_id = effect
    delivery.save()
    history.trim(delivery)
    announce(Change(delivery.project_id, sources.SUBJECT))

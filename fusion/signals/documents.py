"""Sources and deliveries as JSON, the same for the API and for `--json`."""

from typing_extensions import TypedDict

from fusion.signals.models import Delivery, Outcome
from fusion.signals.sources import SecretFrom, Source
from fusion.tasks.documents import timestamp, timestamp_if
from fusion.tasks.shapes import fill


class SignalSource(TypedDict):
    """`url` is only a path until `publicUrl` is set. The secret is never returned."""

    provider: str
    projectId: int
    url: str
    secretFrom: SecretFrom | None
    variable: str
    trusted: bool


class SignalDelivery(TypedDict):
    """`result` says in a sentence what became of it. `copies` is how often it was sent."""

    id: int
    projectId: int
    provider: str
    event: str
    title: str
    outcome: Outcome
    result: str
    taskId: str | None
    copies: int
    size: int
    receivedAt: str
    replayedAt: str | None


class WholeSignalDelivery(SignalDelivery):
    body: str


def source(found: Source, public_url: str) -> SignalSource:
    url = public_url + found.path
    return fill(SignalSource, found, provider=found.provider.name, projectId=found.project.id, url=url)


def delivery(row: Delivery) -> SignalDelivery:
    replayed_at = timestamp_if(row.replayed_at)
    return fill(SignalDelivery, row, receivedAt=timestamp(row.received_at), replayedAt=replayed_at)


def whole_delivery(row: Delivery) -> WholeSignalDelivery:
    return {**delivery(row), "body": bytes(row.body).decode(errors="replace")}

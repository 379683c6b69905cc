"""Receivers and deliveries as JSON, the same for the API and for `--json`."""

from typing_extensions import TypedDict

from fusion.notices import catalogue, models
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill


class Receiver(TypedDict):
    """`address` is masked. `problem` is why the last try failed, and `failingSince` when that came to need a person."""

    id: str
    name: str
    kind: models.Kind
    service: str
    address: str
    projectId: int | None
    events: list[str]
    paused: bool
    problem: str
    failingSince: str | None


class NoticeDelivery(TypedDict):
    id: str
    receiverId: str
    eventIds: list[int]
    summary: str
    state: models.State
    tries: int
    problem: str
    at: str


class NoticeTopic(TypedDict):
    name: str
    label: str
    default: bool
    kinds: list[str]


def receiver(row: models.Receiver) -> Receiver:
    return fill(Receiver, row, address=row.masked, failingSince=row.failing_since and timestamp(row.failing_since))


def delivery(row: models.NoticeDelivery) -> NoticeDelivery:
    return fill(NoticeDelivery, row, at=timestamp(row.at))


def topics() -> list[NoticeTopic]:
    return [
        {"name": name, "label": topic.label, "default": topic.usual, "kinds": list(catalogue.kinds([name]))}
        for name, topic in catalogue.TOPICS.items()
    ]

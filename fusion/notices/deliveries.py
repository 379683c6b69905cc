"""Sending a receiver what it asked for, and keeping account of how that went."""

import time
import uuid

from fusion.errors import NotFound, WrongState
from fusion.notices import catalogue, following, services, webhook, wording
from fusion.notices.following import Follower, TryLater
from fusion.notices.models import NOTICES, Kind, NoticeDelivery, Receiver, State
from fusion.notices.refusals import Refused, Unavailable
from fusion.store import events, secrets
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.store.prepared import Prepared
from fusion.tasks import filters, needs
from fusion.tasks.models import Task
from fusion.text import one_line

REST = 30
KEPT = 50  # For each receiver.
GIVE_UP_AFTER = 24 * 3600
TRIES_BEFORE_ALARM = 6  # About five minutes.


def follower(receiver: Receiver) -> Follower:
    return _FOLLOWERS[receiver.kind]


def recent(receiver: Receiver | None = None, limit: int = KEPT) -> list[NoticeDelivery]:
    """Newest first."""
    found = NoticeDelivery.select(NoticeDelivery, Receiver).join(Receiver).order_by(NoticeDelivery.at.desc())
    return list((found.where(Receiver.id == receiver.id) if receiver else found).limit(limit))


def send_test(receiver: Receiver) -> NoticeDelivery:
    test = Event(kind=wording.TEST, text="This is a test from Fusion.", subject=NOTICES, actor="user", data={})
    return _send_now(receiver, str(uuid.uuid4()), [test])


def send_again(delivery_id: str) -> NoticeDelivery:
    if not (delivery := NoticeDelivery.with_id(delivery_id)):
        raise NotFound(f"There is no delivery {one_line(delivery_id, 40)} among the recent ones.", "DELIVERY_NOT_FOUND")
    if delivery.state == State.RETRYING:
        raise WrongState("It is still being tried. A test that gets through has it sent at once.", "STILL_RETRYING")
    news = list(Event.select().where(Event.id.in_(delivery.event_ids)).order_by(Event.id))
    return _send_now(delivery.receiver, delivery.id, news) if news else send_test(delivery.receiver)


def stop_retrying(receiver: Receiver) -> None:
    """For the record only. If its events are still owed, the delivery comes back under the same id."""
    is_retrying = (NoticeDelivery.receiver == receiver.id) & (NoticeDelivery.state == State.RETRYING)
    NoticeDelivery.update(state=State.FAILED).where(is_retrying).execute()
    announce(Change(None, NOTICES))


def _send_now(receiver: Receiver, delivery_id: str, news: list[Event]) -> NoticeDelivery:
    error = _try(receiver, delivery_id, news)
    with transaction():
        if not (now := Receiver.with_id(receiver.id)):
            raise NotFound(f"{receiver.name} was removed meanwhile.", "RECEIVER_NOT_FOUND")
        if now.problem and not (error or now.paused):
            follower(now).subscribe(now.id)
        delivery = _note(now, delivery_id, news, error, State.FAILED)
    if error:
        raise Refused(f"{receiver.name} did not get it. {error}")
    return delivery


def _deliver(receiver_id: str, batch: list[Event]) -> bool:
    if not (receiver := Receiver.with_id(receiver_id)):
        return False
    news = without_strands([event for event in batch if _concerns(receiver, event)])
    if not (news := wording.still_news(news) if receiver.kind == Kind.MESSAGE else news):
        if receiver.problem:
            with transaction():
                stop_retrying(receiver)
        return False
    # With the time, since a board that was restored uses its events' ids again.
    delivery_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{receiver.id} {batch[0].id} {batch[0].at}"))
    error = _try(receiver, delivery_id, news)
    again = isinstance(error, Unavailable) and time.time() - news[-1].at < GIVE_UP_AFTER
    with transaction():
        if now := Receiver.with_id(receiver_id):
            delivery = _note(
                now, delivery_id, news, error, State.RETRYING if again and not now.paused else State.FAILED
            )
            if error and (not again or delivery.tries >= TRIES_BEFORE_ALARM):
                _alarm(now, news)
    if again and isinstance(error, Unavailable):
        raise TryLater(error.seconds)
    return True


def without_strands(news: list[Event]) -> list[Event]:
    quiet = {event.subject for event in news if event.kind not in filters.NEWS_OF_A_STRAND}
    strands = set(Task.select(Task.id).where(Task.id.in_(quiet), filters.IS_STRAND).scalars()) if quiet else set()
    return [event for event in news if event.subject not in strands or event.kind in filters.NEWS_OF_A_STRAND]


def _concerns(receiver: Receiver, event: Event) -> bool:
    is_about_itself = event.subject == NOTICES and event.data.get("receiver") == receiver.id
    return receiver.project_id in (None, event.project_id) and not is_about_itself


def _try(receiver: Receiver, delivery_id: str, news: list[Event]) -> Refused | None:
    try:
        address = _reveal(receiver.address_name, "address")
        if receiver.kind == Kind.WEBHOOK:
            webhook.send(address, _reveal(receiver.secret_name, "secret"), delivery_id, news[0])
        else:
            services.send(address, wording.message(news))
    except Refused as error:
        return error
    return None


def _reveal(name: str, what: str) -> str:
    if not (value := secrets.reveal(name)):
        raise Refused(f"Its {what} cannot be read, as on a board that was moved here. Enter it again.")
    return value


def _note(receiver: Receiver, key: str, news: list[Event], error: Refused | None, if_not: State) -> NoticeDelivery:
    """No event is recorded, or sending one would give rise to the next."""
    before = NoticeDelivery.with_id(key)
    NoticeDelivery.delete().where(NoticeDelivery.id == key).execute()
    receiver.problem = str(error or "")
    receiver.failing_since = receiver.failing_since if error else None
    receiver.save()
    delivery: NoticeDelivery = NoticeDelivery.create(
        id=key,
        receiver=receiver,
        event_ids=[event.id for event in news if event.id],
        summary=wording.message(news).title,
        state=if_not if error else State.SENT,
        tries=before.tries + 1 if before else 1,
        problem=receiver.problem,
        at=time.time(),
    )
    ours = NoticeDelivery.receiver == receiver.id
    kept = NoticeDelivery.select(NoticeDelivery.id).where(ours).order_by(NoticeDelivery.at.desc()).limit(KEPT)
    NoticeDelivery.delete().where(ours, NoticeDelivery.id.not_in(kept)).execute()
    announce(Change(None, NOTICES))
    return delivery


def _alarm(receiver: Receiver, news: list[Event]) -> None:
    """Other receivers hear of it once, and not at all if it failed only to pass on such news."""
    if receiver.failing_since:
        return
    receiver.failing_since = time.time()
    receiver.save()
    if any(event.subject != NOTICES for event in news):
        text = f"{receiver.name}: {receiver.problem}"
        events.record("notice:failing", text, receiver.project_id, NOTICES, receiver=receiver.id)


def _kinds(receiver_id: str) -> tuple[str, ...]:
    """The engine asks after every commit, for every receiver."""
    return catalogue.kinds(name for receiver in _CHOICES.rows(receiver_id) for name in receiver.events)


def _need(receiver: Receiver) -> needs.Need:
    what = (needs.Kind.FAILURE, f"{receiver.name} does not get its notices", receiver.problem)
    where = (receiver.failing_since or 0, f"/notices/{receiver.id}")
    return needs.Need("receiver", receiver.id, receiver.project_id, *what, *where, receiver)


_CHOICES = Prepared(lambda receiver_id: Receiver.select(Receiver.events).where(Receiver.id == receiver_id))
_FAILING = Prepared(lambda: Receiver.select().where(Receiver.failing_since.is_null(False), ~Receiver.paused))
_FOLLOWERS: dict[str, Follower] = {
    Kind.MESSAGE: following.register(Follower("notice-message", _kinds, _deliver, rest=REST)),
    Kind.WEBHOOK: following.register(Follower("notice-webhook", _kinds, _deliver, batch=1)),
}
needs.SOURCES.append(needs.Source(lambda: len(_FAILING.rows()), lambda limit: list(map(_need, _FAILING.rows()))))

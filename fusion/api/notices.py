from flask import Blueprint
from pydantic import Field

from fusion.api.exchange import Created
from fusion.inputs import Query
from fusion.notices import deliveries, documents, receivers
from fusion.notices.schemas import NewReceiver, ReceiverChanges

routes = Blueprint("notices", __name__)


class OfReceiver(Query):
    receiver: str | None = Field(None, description="A receiver's id or name. Left out, all of them.")


@routes.get("/notices/topics")
def topics() -> list[documents.NoticeTopic]:
    """List the topics that a receiver can ask for."""
    return documents.topics()


@routes.get("/notices/receivers")
def index() -> list[documents.Receiver]:
    """List the receivers of notices."""
    return [documents.receiver(each) for each in receivers.every()]


@routes.post("/notices/receivers")
def add(body: NewReceiver) -> Created[documents.Receiver]:
    """Add a receiver. It hears of what happens from now on."""
    return documents.receiver(receivers.add(body)), 201


@routes.get("/notices/receivers/<receiver_id>")
def show(receiver_id: str) -> documents.Receiver:
    """Show a receiver."""
    return documents.receiver(receivers.find(receiver_id))


@routes.patch("/notices/receivers/<receiver_id>")
def change(receiver_id: str, body: ReceiverChanges) -> documents.Receiver:
    """Change, pause or resume a receiver."""
    return documents.receiver(receivers.change(receiver_id, body))


@routes.delete("/notices/receivers/<receiver_id>")
def remove(receiver_id: str) -> documents.Receiver:
    """Remove a receiver, with its address, secret and deliveries."""
    return documents.receiver(receivers.remove(receiver_id))


@routes.post("/notices/receivers/<receiver_id>/test")
def send_test(receiver_id: str) -> documents.NoticeDelivery:
    """Send a receiver a test now.

    If it does not take it, the answer is 424 with the reason.
    """
    return documents.delivery(deliveries.send_test(receivers.find(receiver_id)))


@routes.get("/notices/deliveries")
def recent(query: OfReceiver) -> list[documents.NoticeDelivery]:
    """List the last 50 deliveries, newest first."""
    found = deliveries.recent(receivers.find(query.receiver) if query.receiver else None)
    return [documents.delivery(each) for each in found]


@routes.post("/notices/deliveries/<delivery_id>/resend")
def resend(delivery_id: str) -> documents.NoticeDelivery:
    """Send a delivery again now, under the same id."""
    return documents.delivery(deliveries.send_again(delivery_id))

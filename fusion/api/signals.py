from contextlib import suppress

from flask import Blueprint, request
from pydantic import Field
from typing_extensions import TypedDict

from fusion.api import exchange, hooks
from fusion.api.exchange import Accepted, Created, Paged
from fusion.devices import address
from fusion.errors import FusionError
from fusion.inputs import Query
from fusion.signals import deliveries, documents, history, sources
from fusion.signals.documents import SignalDelivery, SignalSource, WholeSignalDelivery
from fusion.signals.models import Delivery, Outcome
from fusion.signals.providers import PROVIDERS
from fusion.signals.sources import SourceChanges
from fusion.store import projects
from fusion.store.projects import Project

routes = Blueprint("signals", __name__)


class Addressee(Query):
    project_id: str | None = Field(None, description="Not needed when there is only one project.")


class DeliveryFilters(Query):
    provider: str | None = Field(None, json_schema_extra={"enum": [*PROVIDERS]})
    outcome: Outcome | None = None


class SignalReply(TypedDict):
    """The task of the delivery's incident, if it has one."""

    taskId: str | None


class Dismissal(TypedDict):
    dismissed: int


@routes.post(f"/signals/<any({', '.join(PROVIDERS)}):name>")
@hooks.signed
def receive(name: str, query: Addressee) -> SignalReply | Created[SignalReply] | Accepted[SignalReply]:
    """Take a delivery, which is signed in its sender's own way.

    201: it made a task. 202: a limit on tasks has held it back. 429: too fast, so send it again after `Retry-After`.
    """
    provider, project = PROVIDERS[name], None
    with suppress(FusionError):  # Only a caller who has a secret may learn which projects there are.
        project = projects.pick(query.project_id)
    secret = sources.secret(project, provider)
    body = hooks.delivery(
        lambda body: bool(secret) and provider.is_genuine(request.headers, body, secret), scope=project and project.id
    )
    effect = deliveries.receive(sources.find(project or projects.pick(query.project_id), name), request.headers, body)
    reply = SignalReply(taskId=effect.task_id)
    if effect.outcome is Outcome.CREATED:
        return reply, 201
    return (reply, 202) if effect.outcome is Outcome.HELD else reply


@routes.get("/signal-sources")
def list_sources(project: Project) -> list[SignalSource]:
    """List the addresses that take signals."""
    return [documents.source(each, address.public()) for each in sources.every(project)]


@routes.put("/signal-sources/<provider>")
def change_source(provider: str, project: Project, body: SourceChanges) -> SignalSource:
    """Save a source's secret, or say whether its tasks start without a person."""
    return documents.source(sources.change(sources.find(project, provider), body), address.public())


@routes.get("/signal-deliveries")
def list_deliveries(project: Project, query: DeliveryFilters) -> Paged[SignalDelivery]:
    """List the deliveries that are kept, oldest first."""
    later = history.matching(project, query.provider, query.outcome).where(Delivery.id > exchange.number("after"))
    found = list(later.order_by(Delivery.id).limit(exchange.limit() + 1))
    return exchange.paged([documents.delivery(each) for each in found], [each.id for each in found])


@routes.get("/signal-deliveries/<int:delivery_id>")
def show_delivery(delivery_id: int) -> WholeSignalDelivery:
    """Show a delivery with its body."""
    return documents.whole_delivery(history.find(delivery_id))


@routes.post("/signal-deliveries/<int:delivery_id>/replay")
def replay(delivery_id: int) -> SignalDelivery:
    """Act on a delivery again. An incident that has an unfinished task gets no second one."""
    return documents.delivery(deliveries.replay(delivery_id))


@routes.post("/signal-deliveries/dismiss")
def dismiss(project: Project) -> Dismissal:
    """Dismiss every delivery that is held back."""
    return {"dismissed": history.dismiss_held(project)}

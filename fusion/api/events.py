from flask import Blueprint, current_app, request
from pydantic import Field

from fusion.api import streams
from fusion.api.audit import Trail
from fusion.api.exchange import EventStream
from fusion.inputs import Query
from fusion.operations import documents
from fusion.operations.following import Follower

routes = Blueprint("events", __name__)


class Position(Query):
    after: int | None = Field(None, ge=0, description="An event's id, or 0 for the whole log. Left out, only new ones.")


class Following(Trail, Position):
    kinds: str = Field("", max_length=2000, description="Separated by commas. `task:*` is every kind that begins so.")


@routes.get("/events")
def follow(query: Following) -> EventStream[documents.AuditEvent]:
    """Follow the event log as server-sent events.

    The header `Last-Event-ID` resumes a stream, and overrides `after`. One stream too many is refused with 429.
    """
    resumed = request.headers.get("Last-Event-ID")
    after = Position.parse({"after": resumed}).after if resumed else query.after
    follower = Follower(query.filters(), query.kinds.replace(",", " ").split(), after)
    stream = streams.of(current_app).open(follower, request.environ.get("gunicorn.socket"))
    return EventStream(stream, headers={"X-Accel-Buffering": "no"})

from flask import Blueprint
from pydantic import Field

from fusion.api import exchange
from fusion.api.exchange import Paged
from fusion.inputs import Query
from fusion.operations import audit, documents
from fusion.store.events import Area

routes = Blueprint("audit", __name__)


class Trail(Query):
    project_id: str | None = Field(None, description="A project's id, name or path. Left out, every project.")
    task: str | None = None
    run: str | None = None
    agent: str | None = None
    phase: str | None = None
    area: str | None = Field(None, json_schema_extra={"enum": [*Area]})

    def filters(self) -> audit.Filters:
        return audit.parse(self.model_dump(by_alias=True))


@routes.get("/audit")
def index(query: Trail) -> Paged[documents.AuditEvent]:
    """List what was changed and by whom, oldest first."""
    found = audit.since(query.filters(), exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([documents.event(event) for event in found], [event.id for event in found])

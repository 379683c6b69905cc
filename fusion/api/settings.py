from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

from flask import Blueprint
from pydantic import Field, GetPydanticSchema, create_model

from fusion.api import exchange
from fusion.inputs import Query
from fusion.store import projects, settings
from fusion.store.projects import Project
from fusion.tasks import configuration, documents
from fusion.tasks.documents import Document

routes = Blueprint("settings", __name__)


def _every_setting(name: str, value: Callable[[Any], Any], **options: Any) -> GetPydanticSchema:
    """Describes an object with a key for each setting. `value` gives a key's type from the setting's own."""

    def model() -> Any:
        fields: dict[str, Any] = {
            key: (value(each.type), Field(description=settings.about(key).help or None, **options))
            for key, each in settings.FIELDS.items()
        }
        return create_model(name, **fields)

    built = cache(model)
    return GetPydanticSchema(lambda source, handler: handler.generate_schema(built()))


Values = Annotated[Document, _every_setting("Settings", lambda own: own)]
Sources = Annotated[Document, _every_setting("SettingSources", lambda own: settings.Source)]
Changes = Annotated[Document, _every_setting("SettingChanges", lambda own: own | None, default_factory=lambda: None)]


class Scope(Query):
    scope: Literal["project", "global"] | None = Field(None, description="By default the project, if there is one.")
    project_id: str | None = None

    def project(self, body: Document | None = None) -> Project | None:
        """None stands for the global settings."""
        return exchange.project(body) if self.scope == "project" or (not self.scope and projects.every()) else None


@routes.get("/settings")
def show(query: Scope) -> Values:
    """Get the settings that are in force."""
    return documents.settings_values(query.project())


@routes.get("/settings/sources")
def sources(query: Scope) -> Sources:
    """Say where each setting's value comes from."""
    return documents.settings_sources(query.project())


@routes.put("/settings")
def change(query: Scope, body: Changes) -> Values:
    """Change the settings that the body names, all or none. `null` restores a default."""
    project = query.project(body)
    configuration.change_settings(project, body)
    return documents.settings_values(project)

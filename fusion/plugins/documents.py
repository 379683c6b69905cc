"""Plugins as JSON, the same for the API and for `--json`."""

from typing import Any

from typing_extensions import TypedDict

from fusion.plugins import choices, models
from fusion.plugins.manifest import Manifest
from fusion.plugins.models import State
from fusion.tasks.shapes import fill


class Plugin(TypedDict):
    """`settings` gives a secret as whether it is set. `running` can be true in spite of an `error`."""

    id: str
    name: str
    version: str
    description: str
    source: str
    dependencies: list[str]
    enabled: bool
    running: bool
    state: State
    reason: str
    error: str | None
    adds: dict[str, list[str]]
    settings: dict[str, Any]
    settingsSchema: dict[str, dict[str, Any]]


def plugin(row: models.Plugin) -> Plugin:
    return fill(
        Plugin,
        row,
        id=row.slug,
        description=row.manifest["description"],
        dependencies=row.needs,
        running=row.is_loaded,
        error=row.error or None,
        settings=choices.shown(row, Manifest.parse(row.manifest)),
        settingsSchema=row.manifest["settings"],
    )

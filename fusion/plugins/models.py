"""A plugin as one project has it, and what it has stored."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Any

from peewee import (
    AutoField,
    BooleanField,
    CharField,
    CompositeKey,
    DoubleField,
    ForeignKeyField,
    JSONField,
    ModelSelect,
    TextField,
)

from fusion.errors import BadInput, NotFound
from fusion.store import events, nodes
from fusion.store.database import Row
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.text import one_line

SUBJECT = "plugins"  # Of every event about a plugin's life.
NAMED = {"nodeKinds", "workflows", "researchProviders", "memoryBackends"}  # What a command must load a plugin for.


class State(StrEnum):
    STARTED = "started"
    STOPPED = "stopped"
    WAITING = "waiting"
    ERROR = "error"


class Plugin(Row):
    """Verbs say what is wanted and begin a generation. `host` acts on each generation once, and says how it went."""

    id = AutoField()
    project = ForeignKeyField(Project, index=False, backref="+")
    project_id: int
    slug = CharField()  # The manifest's id.
    source = TextField()
    digest = CharField()  # Of the copy of its files that is in force.
    candidate = CharField(default="")  # Of a copy that is to replace it, if it loads.
    enabled = BooleanField(default=True)
    generation = CharField(default="")
    is_settled = BooleanField(default=False)
    is_loaded = BooleanField(default=False)
    reason = TextField(default="")  # What it waits for.
    error = TextField(default="")
    error_at = DoubleField(default=0)
    manifest = JSONField()
    settings = JSONField(default=dict)  # Without the secrets.
    adds = JSONField(default=dict)  # The names of its hooks, tools and so on, by sort.

    class Meta:
        indexes = ((("project", "slug"), True),)

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def version(self) -> str:
        return str(self.manifest["version"])

    @property
    def needs(self) -> list[str]:
        return list(self.manifest["dependencies"])

    @property
    def label(self) -> str:
        return nodes.plugin_label(self.slug)

    @property
    def path(self) -> str:
        """Where the settings page shows it."""
        return f"/settings?projectId={self.project_id}#plugin-{self.slug}"

    @property
    def state(self) -> State:
        if not self.enabled:
            return State.STOPPED
        return State.ERROR if self.error else State.STARTED if self.is_loaded else State.WAITING

    def tell(self, transition: str, text: str) -> None:
        """The caller holds the transaction."""
        said: dict[str, Any] = {"pluginId": self.slug, "transition": transition, "version": self.version}
        said |= {"enabled": self.enabled, "state": self.state, "error": self.error or None}
        events.record("plugin:lifecycle", text, self.project_id, SUBJECT, **said)


class PluginValue(Row):
    plugin = ForeignKeyField(Plugin, index=False, backref="+")
    plugin_id: int
    task_id = CharField()  # Empty: it is about no task.
    key = CharField()
    value = JSONField()

    class Meta:
        primary_key = CompositeKey("plugin", "task_id", "key")


def on_the_board() -> "ModelSelect[Plugin]":
    return Plugin.select().where(Plugin.project.in_(Project.select(Project.id).where(~Project.removed)))


_EVERY = Prepared(lambda: on_the_board().order_by(Plugin.slug))


def every() -> list[Plugin]:
    return _EVERY.rows()


def of(project: Project) -> list[Plugin]:
    return [row for row in every() if row.project_id == project.id]


def find(project: Project, slug: str) -> Plugin:
    if row := next((row for row in of(project) if row.slug == slug.strip().lower()), None):
        return row
    advice = "`fusion plugin list` shows those that it has."
    raise NotFound(f"{project.name} has no plugin {one_line(slug, 40)}. {advice}", "PLUGIN_NOT_FOUND")


def in_order(rows: Iterable[Plugin]) -> list[Plugin]:
    """Each comes after those that it depends on. Any in a cycle come last, and wait for each other."""
    known, ordered = {(row.project_id, row.slug): row for row in rows}, []
    with suppress(CycleError):
        (sorter := _sorter(known.values())).prepare()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        ordered += [known.pop(key) for key in ready if key in known]
    return [*ordered, *known.values()]


def require_no_cycle(rows: Iterable[Plugin]) -> None:
    try:
        _sorter(rows).prepare()
    except CycleError as error:
        circle = " → ".join(slug for _, slug in reversed(error.args[1]))
        raise BadInput(f"These plugins would depend on each other: {circle}.", "PLUGIN_CYCLE") from None


def _sorter(rows: Iterable[Plugin]) -> "TopologicalSorter[tuple[int, str]]":
    return TopologicalSorter(
        {(row.project_id, row.slug): [(row.project_id, each) for each in row.needs] for row in rows}
    )

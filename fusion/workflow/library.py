"""The workflows that a new task can choose: Fusion's own, those that plugins add, and the user's."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any

from peewee import CharField, DoubleField, TextField

from fusion.errors import BadInput, NotFound
from fusion.registry import Registry
from fusion.resources import CONFIG
from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.text import listed, one_line
from fusion.workflow.graph import Graph
from fusion.workflow.validation import validate

DEFAULT = "builtin:coding"
CUSTOM = "custom:"
MOST_CUSTOM = 200

ADDED = Registry[Graph]()
"""By id. Whoever adds one has validated it."""

DIRECT = "direct"
STRATEGIES: dict[str, Callable[[Graph], Graph]] = {DIRECT: lambda graph: graph}
"""For each value of the setting mergeStrategy, what makes a workflow land that way."""

_FOLDER = CONFIG / "workflows"


class Workflow(Row):
    id = CharField(primary_key=True)
    updated_at = DoubleField(default=time.time)
    graph = TextField()  # As JSON, which is also the key of the cache.


def load(workflow_id: str = DEFAULT, project_id: int | None = None) -> Graph:
    """With a project, not one that only another project's plugin adds."""
    if workflow_id in _files():
        return _built_in(workflow_id)
    if found := ADDED.of(project_id).get(workflow_id) or (
        (row := Workflow.with_id(workflow_id)) and _stored(row.graph)
    ):
        return found
    known = listed([each.id for each in every(project_id)], 30)
    plugin, colon, _ = one_line(workflow_id, 40).partition(":")
    mend = f" If the plugin {plugin} adds it, enable that." if colon and plugin not in ("builtin", "custom") else ""
    raise BadInput(f"There is no workflow {one_line(workflow_id)}.{mend} There are {known}.", "UNKNOWN_WORKFLOW")


def every(project_id: int | None = None) -> list[Graph]:
    """The default comes first. Those in config/workflows/internal are not offered."""
    offered = sorted((name for name, is_internal in _files().items() if not is_internal), key=DEFAULT.__ne__)
    own = (_stored(row.graph) for row in Workflow.select().order_by(Workflow.id))
    return [*map(_built_in, offered), *ADDED.of(project_id).values(), *own]


def save(graph: Graph) -> None:
    """Tasks that have started keep the graph that they started with."""
    if not graph.id.startswith(CUSTOM):
        raise BadInput(f"{one_line(graph.id)} cannot be changed. Duplicate it, and change the copy.", "READ_ONLY")
    validate(graph)
    with transaction():
        Workflow.delete().where(Workflow.id == graph.id).execute()
        if Workflow.select().count() >= MOST_CUSTOM:
            raise BadInput(f"A board can have {MOST_CUSTOM} workflows of its own. Delete one first.", "TOO_MANY")
        Workflow.create(id=graph.id, graph=json.dumps(asdict(graph)))
        events.record("workflow:saved", f"Saved the workflow {graph.name}.", None, graph.id)


def delete(workflow_id: str) -> None:
    with transaction():
        if not Workflow.delete().where(Workflow.id == workflow_id).execute():
            raise NotFound(f"You have no workflow {one_line(workflow_id)}.", "UNKNOWN_WORKFLOW")
        events.record("workflow:deleted", f"Deleted the workflow {workflow_id}.", None, workflow_id)


@cache
def _files() -> dict[str, bool]:
    return {f"builtin:{path.stem}": path.parent != _FOLDER for path in sorted(_FOLDER.rglob("*.yaml"))}


@cache
def _built_in(workflow_id: str) -> Graph:
    """A test validates them, so that a command need not."""
    data = _read(workflow_id.removeprefix("builtin:"))
    return STRATEGIES[data.get("mergeStrategy", DIRECT)](Graph.from_data({**data, "id": workflow_id}))


def _read(name: str) -> dict[str, Any]:
    """One that `extends` another adds to its lists, or replaces an item that has the same id or the same start."""
    import yaml

    (path,) = _FOLDER.rglob(f"{name}.yaml")
    own: dict[str, Any] = yaml.safe_load(path.read_bytes())
    for part, inherited in _read(own.pop("extends")).items() if "extends" in own else ():
        if isinstance(inherited, list):
            named = {each.get("id") or (each["source"], each["when"]): each for each in inherited + own.get(part, [])}
            own[part] = list(named.values())
    return own


@lru_cache(MOST_CUSTOM)
def _stored(text: str) -> Graph:
    return Graph.from_data(json.loads(text))

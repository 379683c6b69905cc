"""Plugins' tools, for the agents of their project."""

import inspect
import json
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

from pydantic import create_model

from fusion.errors import BadInput, FusionError
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import extras
from fusion.pipeline.extras import Extras
from fusion.pipeline.run import ProjectRun, Run
from fusion.plugins import context, marks, running
from fusion.plugins.instance import Failed, Instance
from fusion.text import clipped

LONGEST_NAME = 64  # The providers' limit.
LONGEST_RESULT = 30_000
_DOERS = ("executor", "heartbeat", "chat")


class _Call(Arguments):
    def headline(self) -> str:
        return " ".join(map(str, self.model_dump(mode="json").values()))


@dataclass(frozen=True)
class Offer:
    mark: marks.Tool
    arguments: type[Arguments]


def of(instance: Instance) -> dict[str, Offer]:
    """No tool of Fusion's own begins with `plugin_`, so none can be shadowed."""
    found = {}
    for mark in instance.marked(marks.Tool):
        name = f"plugin_{instance.slug}_{mark.name}".replace("-", "_")
        if len(name) > LONGEST_NAME or not name.isascii() or not mark.function.__doc__:
            raise Failed(f"The tool {name} needs a docstring, and a name of at most {LONGEST_NAME} ASCII characters.")
        found[name] = Offer(mark, _arguments(mark))
    return found


def _arguments(mark: marks.Tool) -> type[Arguments]:
    hints = get_type_hints(mark.function, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints.get(name, str), ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(mark.function).parameters.items()
        if name not in ("ctx", "task")
    }
    declared = create_model(mark.function.__name__, __base__=_Call, __doc__=mark.function.__doc__, **fields)
    declared.model_json_schema()  # So that a type which has none fails now, and not in an agent's turn.
    return declared


def _for_agent(run: ProjectRun, role: str) -> Extras:
    return Extras(
        tools=[
            Tool(name, offer.arguments, partial(_use, run, instance.slug, name), not offer.mark.read_only)
            for instance in running.of(run.project.id)
            for name, offer in instance.offered["tools"].items()
            if offer.mark.read_only or role in _DOERS
        ]
    )


def _use(run: ProjectRun, slug: str, name: str, call: Arguments) -> str:
    """The plugin may have been reloaded since the agent began. Whatever goes wrong, the agent is told and goes on."""
    instance = running.named(run.project.id, slug)
    if not instance or not (offer := instance.offered["tools"].get(name)):
        raise BadInput(f"{name} is no longer offered. Go on without it.")
    task = context.seen(run.current()) if isinstance(run, Run) else None
    work = instance.bound(offer.mark, task=task, **dict(call))

    def answer() -> str:
        return said if isinstance(said := work(), str) else json.dumps(said, ensure_ascii=False, default=str)

    try:
        text = instance.guarded(name, answer, offer.mark.seconds, run.attempt.stop, allowed=(FusionError,))
    except FusionError as error:
        raise BadInput(instance.context.scrubbed(str(error))) from None
    return clipped(instance.context.scrubbed(text), LONGEST_RESULT)


extras.SOURCES.append(_for_agent)

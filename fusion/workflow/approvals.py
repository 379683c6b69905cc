"""A command in a workflow of the user's runs only once a person has written or approved those very words."""

import hashlib
from dataclasses import fields

from peewee import CharField

from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.text import one_line
from fusion.workflow.graph import Graph, Node
from fusion.workflow.kinds import KINDS, Options
from fusion.workflow.library import CUSTOM


class ApprovedCommand(Row):
    digest = CharField(primary_key=True)


def pending(graph: Graph, node: Node) -> list[str]:
    """The node's commands that still need approval."""
    declared = KINDS[node.kind].options if node.kind in KINDS else Options  # A draft's options may be incomplete.
    names = (each.name for each in fields(declared) if each.metadata.get("is_command"))
    commands = filter(None, map(node.options.get, names)) if graph.id.startswith(CUSTOM) else ()
    return [command for command in commands if not ApprovedCommand.with_id(_digest(command))]


def approve(graph: Graph, node: Node) -> None:
    with transaction():
        for command in dict.fromkeys(pending(graph, node)):
            ApprovedCommand.create(digest=_digest(command))
            events.record("workflow:approved", f"Approved the command {one_line(command, 500)}", None, graph.id)


def _digest(command: str) -> str:
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()

"""The commands in a workflow, and which of them still need a person's approval."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from fusion.designer import controls
from fusion.tasks import steering
from fusion.workflow import approvals
from fusion.workflow.graph import Graph, Node


@dataclass(frozen=True)
class Command:
    node: Node
    option: str
    text: str


def of(node: Node) -> Iterator[Command]:
    for name, control in controls.of_kind(node.kind).items():
        if control.is_command and isinstance(text := node.options.get(name), str) and text:
            yield Command(node, name, text)


def unapproved(graph: Graph, typed: Collection[str] = ()) -> list[Command]:
    found = (each for node in graph.nodes if node.options for each in of(node))
    return [each for each in found if each.text not in typed and approvals.pending(graph, _alone(each))]


def approve(graph: Graph, command: Command) -> None:
    """Tasks that wait for those words go on."""
    steering.approve_commands(graph, _alone(command))


def written(old: Node, new: Node) -> list[str]:
    """A form sends back what it was given, but for spaces and hidden characters. That is not writing it."""
    given = {_visible(str(each)) for each in old.options.values()}
    given |= {_visible("".join(map(str, each))) for each in old.options.values() if isinstance(each, list)}
    return [each.text for each in of(new) if _visible(each.text) not in given]


def _visible(text: str) -> str:
    return "".join(each for each in text if each.isprintable() and each not in " \N{REPLACEMENT CHARACTER}")


def _alone(command: Command) -> Node:
    return replace(command.node, options={command.option: command.text})

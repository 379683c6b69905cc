"""The form of each part of a workflow: what it shows, and the part that its answers make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fusion.designer import controls, yields
from fusion.designer.controls import Control
from fusion.harness import personas
from fusion.workflow.graph import END, Column, Edge, Graph, Group, Node, TaskField
from fusion.workflow.kinds import KINDS

Part = Graph | Node | Edge | Column | Group | TaskField
PARTS: dict[str, type] = {
    "workflow": Graph,
    "node": Node,
    "edge": Edge,
    "column": Column,
    "group": Group,
    "field": TaskField,
}
OPTION = "options."

_AGENT, _MODEL = "Who does it. Left empty, {}.", "Such as anthropic:NAME or acp:AGENT. Left empty, {}."
_RENAME = "Small letters, digits and dashes. What names it is changed with it."
# Each field's label and help, in the order of the form.
_WORDS = {
    "workflow": {"name": ("Name", ""), "description": ("Description", "")},
    "node": {
        "label": ("Label", ""),
        "column": ("Column", ""),
        "group": ("Optional group", "It runs only for tasks that choose the group."),
        "agent": ("Agent", _AGENT.format("the column's")),
        "model": ("Model", _MODEL.format("the column's or the project's")),
        "kind": ("Kind", ""),
        "id": ("Id", _RENAME),
    },
    "edge": {
        "source": ("From", ""),
        "when": ("When", "success, failure, or a value that the node yields. A value is matched first."),
        "target": ("To", ""),
        "rework": (
            "Rework budget",
            "How often it may be taken before you are asked. An edge that leads back needs one.",
        ),
    },
    "column": {
        "name": ("Name", ""),
        "role": ("Role", "What the column is for."),
        "entry": ("Entry", "Where a card that is moved here starts."),
        "agent": ("Agent", "For those of its nodes that name none."),
        "model": ("Model", _MODEL.format("the project's")),
        "hint": ("Hint", "What the board says while it is empty."),
        "id": ("Id", _RENAME),
    },
    "group": {"name": ("Name", ""), "default": ("Tasks have it unless they say otherwise", ""), "id": ("Id", _RENAME)},
    "field": {
        "label": ("Label", ""),
        "type": ("Type", ""),
        "choices": ("Choices", "For the type choice."),
        "required": ("A task must have it", ""),
        "card": ("Show it on the card", ""),
        "id": ("Id", _RENAME),
    },
}


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    control: Control
    text: str
    choices: Mapping[str, str] | None = None  # Words, by value.
    suggestions: tuple[str, ...] = ()


def key_of(item: Part) -> str:
    return item.key if isinstance(item, Edge) else item.id


def items(graph: Graph, part: str) -> tuple[Part, ...]:
    return (graph,) if part == "workflow" else getattr(graph, f"{part}s")


def find(graph: Graph, part: str, key: str) -> Part | None:
    """Of two with one name, which YAML can make, the last."""
    return next((each for each in reversed(items(graph, part)) if part == "workflow" or key_of(each) == key), None)


def entries(graph: Graph, part: str, item: Part | None, start: Mapping[str, str] = {}) -> list[Entry]:
    """With no item, for a new one, which begins as `start` says."""
    found = []
    for name, (label, help) in _WORDS[part].items():
        control = replace(_control(part, name), help=help)
        text = control.text(getattr(item, name)) if item else start.get(name, control.text(control.default))
        choices = _choices(graph, name, item) or {each: each for each in control.choices} or None
        if choices and text and text not in choices:
            choices = {text: f"{text} (unknown)", **choices}
        if name == "when":
            text = yields.short(text)
        if (item or name != "id") and not (name in ("agent", "model") and _has_no_agent(item)):
            source = item.source if isinstance(item, Edge) else start.get("source", "")
            found.append(Entry(name, label, control, text, choices, _suggestions(graph, name, source)))
    return [found[0], *_options(item), *found[1:]] if isinstance(item, Node) else found


def answered(graph: Graph, part: str, item: Part | None, given: Mapping[str, str]) -> dict[str, Any]:
    """The values that differ from what the form showed. None takes one away."""
    changes = {}
    for entry in entries(graph, part, item):
        if entry.name in given and (not item or given[entry.name] != entry.text.replace("\r\n", "\n")):
            value = entry.control.read(given[entry.name])
            changes[entry.name] = yields.full(value) if entry.name == "when" and value else value
    return changes


def _control(part: str, name: str) -> Control:
    return Control(name, "text", longest=500) if part == "workflow" else controls.of(PARTS[part])[name]


def _options(node: Node) -> list[Entry]:
    known = controls.of_kind(node.kind)
    strange = "Its kind has no such option. Empty it to take it away."
    found = []
    for name, control in (
        known | {each: Control(each, "json", strange) for each in node.options if each not in known}
    ).items():
        value = node.options.get(name, control.default)
        text = control.text(value) or ("" if name in known else "null")
        choices = {each: each for each in (*control.choices, text)} if control.choices else None
        found.append(Entry(OPTION + name, name.replace("_", " ").capitalize(), control, text, choices))
    return found


def _has_no_agent(item: Part | None) -> bool:
    if not isinstance(item, Node) or item.agent or item.model:
        return False
    kind = KINDS.get(item.kind)
    return not (kind and (kind.agent or "prompt" in controls.of_kind(item.kind)))


def _choices(graph: Graph, name: str, item: Part | None) -> dict[str, str]:
    match name:
        case "source" | "target":
            return {each.id: f"{each.label} ({each.id})" for each in graph.nodes}
        case "entry":
            return {"": "None"} | {each.id: each.label for each in graph.nodes if item and each.column == key_of(item)}
        case "column":
            return {each.id: each.name for each in graph.columns}
        case "group":
            return {"": "None: it always runs"} | {each.id: each.name for each in graph.groups}
        case "kind":
            return {each: each for each in sorted([*KINDS, END])}
    return {}


def _suggestions(graph: Graph, name: str, source: str) -> tuple[str, ...]:
    if name == "when" and isinstance(node := find(graph, "node", source), Node):
        return (*map(yields.short, yields.declared(node)), "exhausted")
    return tuple(personas.presets()) if name == "agent" else ()

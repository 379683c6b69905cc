"""Checking a graph before any task depends on it. Each problem names its place and its mend."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from fusion.errors import BadInput
from fusion.workflow.graph import END, EXHAUSTED, FOREACH, JOIN, SPLIT, FieldType, Graph, Node, Region, Role
from fusion.workflow.kinds import KINDS, Lane, Options, kind_of

MOST_BRANCHES = 16


@dataclass(frozen=True)
class Problem:
    part: str  # node, edge, column, group, field or workflow.
    name: str
    text: str

    def __str__(self) -> str:
        return f"{self.part.capitalize()} {self.name} {self.text}"


def validate(graph: Graph) -> None:
    if found := problems(graph):
        raise BadInput(" ".join(map(str, found[:5])), "BAD_WORKFLOW")


def problems(graph: Graph) -> list[Problem]:
    """The shape is looked at only once every name is right."""
    naming = [*_repeats(graph), *_columns(graph), *_nodes(graph), *_edges(graph), *_fields(graph)]
    return naming or list(_ways(graph)) or [*_regions(graph), *_optional(graph), *_after_landing(graph)]


def _repeats(graph: Graph) -> Iterator[Problem]:
    parts: dict[str, Sequence[Any]] = {
        "node": graph.nodes,
        "column": graph.columns,
        "group": graph.groups,
        "field": graph.fields,
    }
    names = [(part, each.id) for part, every in parts.items() for each in every]
    for (part, name), count in Counter([*names, *(("edge", edge.key) for edge in graph.edges)]).items():
        if count > 1:
            yield Problem(part, name, "appears twice. Keep one.")


def _columns(graph: Graph) -> Iterator[Problem]:
    for role in (Role.DONE, Role.ARCHIVE):
        if sum(column.role is role for column in graph.columns) != 1:
            yield Problem("workflow", graph.name, f"needs exactly one column with the role {role}.")
    if graph.columns[0].role in (Role.DONE, Role.ARCHIVE):
        yield Problem("column", graph.columns[0].id, "is the first, where tasks start. Put one for work before it.")
    for column in graph.columns:
        own = [node.id for node in graph.nodes if node.column == column.id]
        if column.role is Role.ARCHIVE and (own or column.entry):
            yield Problem("column", column.id, "is the archive, where nothing runs. Give it no node and no entry.")
        elif column.role is not Role.ARCHIVE and column.entry not in own:
            yield Problem("column", column.id, "needs one of its own nodes as its entry.")


def _nodes(graph: Graph) -> Iterator[Problem]:
    roles = {column.id: column.role for column in graph.columns}
    for node in graph.nodes:
        if node.kind != END and node.kind not in KINDS:
            yield _at(node, f"has the unknown kind {node.kind}. Use one of {', '.join(sorted(KINDS))}.")
        elif complaint := _bad_options(node):
            yield _at(node, f"has a wrong option. {complaint}")
        if node.column not in roles:
            yield _at(node, f"is in the unknown column {node.column}. Use one of {', '.join(roles)}.")
        elif (node.kind == END) != (roles[node.column] is Role.DONE):
            yield _at(node, "is in the wrong column. End nodes, and no others, belong in the done column.")
        if node.group and node.group not in (group.id for group in graph.groups):
            yield _at(node, f"is in the unknown group {node.group}. Add the group, or take the node out of it.")


def _bad_options(node: Node) -> str:
    from pydantic import ValidationError

    from fusion.inputs import explain

    declared: type = Options if node.kind == END else KINDS[node.kind].options
    try:  # Strictly, since a runner gets them as they were written.
        _adapter(declared).validate_json(json.dumps(node.options, allow_nan=False), strict=True)
    except ValidationError as error:
        return explain(error)
    except (TypeError, ValueError):
        return "Options hold only text, numbers, true, false and lists. Put a date in quotes."
    return ""


@cache
def _adapter(declared: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(declared)


def _edges(graph: Graph) -> Iterator[Problem]:
    nodes = {node.id for node in graph.nodes}
    for edge in graph.edges:
        for end in {edge.source, edge.target} - nodes:
            yield Problem("edge", edge.key, f"names no node {end}. Add the node, or remove the edge.")
        if not re.fullmatch(r"success|failure|outcome:\S+", edge.when):
            yield Problem("edge", edge.key, "must match success, failure or outcome:VALUE.")
        if edge.rework is not None and edge.when == EXHAUSTED:
            yield Problem("edge", edge.key, "is the way out of a loop. Take its rework budget away.")


def _fields(graph: Graph) -> Iterator[Problem]:
    for each in graph.fields:
        if (each.type is FieldType.CHOICE) != bool(each.choices):
            yield Problem("field", each.id, "must have choices if its type is choice, and none otherwise.")


def _ways(graph: Graph) -> Iterator[Problem]:
    sources = {edge.source for edge in graph.edges}
    reached = graph.reached(column.entry for column in graph.columns if column.entry)
    for node in graph.nodes:
        if node.kind == END and node.id in sources:
            yield _at(node, "is an end. Remove the edges that leave it.")
        elif node.kind != END and node.id not in sources:
            yield _at(node, "has no way on. Connect it to the next node.")
        if node.id not in reached:
            yield _at(node, "cannot be reached. Connect a node to it, or remove it.")
    onward: dict[str, list[str]] = {node.id: [] for node in graph.nodes}
    for edge in graph.onward_edges:
        onward[edge.source].append(edge.target)
    try:
        TopologicalSorter(onward).prepare()
    except CycleError as error:
        loop = " → ".join(reversed(error.args[1]))
        yield Problem("node", error.args[1][0], f"is in a loop, {loop}. Give the edge that leads back a rework budget.")


def _regions(graph: Graph) -> Iterator[Problem]:
    for node in graph.nodes:
        openers = [region for region in graph.regions.values() if node.id in region.ends]
        if node.kind == JOIN and len(openers) != 1:
            yield _at(node, "must be where the branches of exactly one split meet.")
        elif node.kind == JOIN and node.options.get("quorum", 0) > len(openers[0].starts):
            yield _at(node, f"has a quorum above its {len(openers[0].starts)} branches. Lower it.")
    for region in graph.regions.values():
        if complaint := _bad_ends(graph, region):
            yield _at(region.opener, complaint)
        else:
            yield from _inside(graph, region)


def _bad_ends(graph: Graph, region: Region) -> str:
    opener = region.opener
    if opener.kind == FOREACH:
        has_both = region.nodes and region.ends and graph.edge(opener.id, "success")
        return "" if has_both else "needs an edge outcome:step to nodes that lead back to it, and an edge success."
    own = [edge for edge in graph.edges if edge.source == opener.id]
    if not 2 <= len(region.starts) == len(own) <= MOST_BRANCHES or any(edge.rework is not None for edge in own):
        return f"needs from 2 to {MOST_BRANCHES} edges, each outcome:NAME with no rework budget, and no other."
    if len(region.ends) != 1 or region.ends[0] in region.starts.values():
        return "needs branches that each have a node, and all meet at one join."
    return ""


def _inside(graph: Graph, region: Region) -> Iterator[Problem]:
    opener, (end,) = region.opener, region.ends
    where = f"{'a branch' if opener.kind == SPLIT else 'the body'} of {opener.id}"
    for node in (node for node in graph.nodes if node.id in region.nodes):
        nests = node.kind == FOREACH or (node.kind == SPLIT and region.is_parallel)
        if nests or kind_of(node).essential or (region.is_parallel and node.kind in ("plan", "start-over")):
            yield _at(node, f"is reached from {where}, where a {node.kind} cannot be. Lead that way to {end}.")
            return
    shut = region.nodes | ({end} if opener.kind == SPLIT else set())
    for edge in graph.edges:
        if edge.target in shut and edge.source not in region.nodes | {opener.id}:
            yield Problem("edge", edge.key, f"leads into {where} from outside. Lead it to {opener.id}.")
    for column in (column for column in graph.columns if column.entry in shut):
        yield Problem("column", column.id, f"has its entry in {where}. Choose a node outside it.")


def _optional(graph: Graph) -> Iterator[Problem]:
    for node in (node for node in graph.nodes if node.group or node.options.get("advisory")):
        way_past = graph.way_past(node)
        if kind_of(node).essential or node.kind in (JOIN, "test"):
            yield _at(node, f"is a {node.kind}, which cannot be optional. Take it out of its group.")
        elif not way_past or way_past.rework is not None:
            yield _at(node, "is optional, so it needs an edge success, with no rework budget, to be skipped by.")


def _after_landing(graph: Graph) -> Iterator[Problem]:
    ways_on = {node: graph.way_past(node) for node in graph.nodes if kind_of(node).lands}
    for node, edge in ways_on.items():
        if not edge or edge.rework is not None:
            yield _at(node, "lands work, so it needs an edge success with no rework budget.")
    after = graph.reached(edge.target for edge in ways_on.values() if edge)
    for node in (node for node in graph.nodes if node.id in after):
        kind = kind_of(node)
        if kind.asks or kind.lane in (Lane.WORK, Lane.LANDING):
            yield _at(node, "is reached after landing, when nothing may wait for you or change files. Move it before.")
            return


def _at(node: Node, text: str) -> Problem:
    return Problem("node", node.id, text)

"""Checking a graph before any task depends on it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from fusion.errors import BadInput
from fusion.workflow.graph import END, Graph, Role


def validate(graph: Graph, kinds: Collection[str]) -> None:
    problem = next(_naming(graph, kinds), None) or next(_shape(graph), None)
    if problem:
        raise BadInput(f"Workflow {graph.id}: {problem}", "BAD_WORKFLOW")


def _naming(graph: Graph, kinds: Collection[str]) -> Iterator[str]:
    nodes = {node.id: node for node in graph.nodes}
    for what, names in (
        ("node", [node.id for node in graph.nodes]),
        ("column", [column.id for column in graph.columns]),
        ("edge", [edge.key for edge in graph.edges]),
    ):
        yield from (f"{what} {name} appears twice. Keep one." for name, count in Counter(names).items() if count > 1)
    for role in {Role.DONE, Role.ARCHIVE} - {column.role for column in graph.columns}:
        yield f"no column has the role {role}. Add one."
    for column in graph.columns:
        if column.role is not Role.ARCHIVE and (column.entry not in nodes or nodes[column.entry].column != column.id):
            yield f"column {column.id} needs one of its own nodes as its entry."
    for node in graph.nodes:
        column_of_node = next((column for column in graph.columns if column.id == node.column), None)
        if node.kind != END and node.kind not in kinds:
            yield f"node {node.id} has the unknown kind {node.kind}. Use one of {', '.join(sorted(kinds))}."
        if not column_of_node:
            yield f"node {node.id} is in the unknown column {node.column}."
        elif (node.kind == END) != (column_of_node.role is Role.DONE):
            yield f"node {node.id}: end nodes, and no others, belong in the done column."
    for edge in graph.edges:
        yield from (f"edge {edge.key} names no node {end}." for end in (edge.source, edge.target) if end not in nodes)
        if not re.fullmatch(r"success|failure|outcome:\S+", edge.when):
            yield f"edge {edge.key} must match success, failure or outcome:VALUE."
        if edge.rework is not None and (edge.rework < 0 or edge.when == "outcome:exhausted"):
            yield f"edge {edge.key} cannot have the rework budget {edge.rework}."


def _shape(graph: Graph) -> Iterator[str]:
    onward: dict[str, list[str]] = {node.id: [] for node in graph.nodes}
    for edge in graph.edges:
        if edge.rework is None:
            onward[edge.source].append(edge.target)
    try:
        TopologicalSorter(onward).prepare()
    except CycleError as error:
        yield f"{' → '.join(reversed(error.args[1]))} is a loop. Give the edge that leads back a rework budget."
    sources = {edge.source for edge in graph.edges}
    for node in graph.nodes:
        if (node.kind == END) == (node.id in sources):
            yield f"node {node.id}: an end node has no edges out, and every other node needs one."

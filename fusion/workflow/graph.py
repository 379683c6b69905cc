"""A workflow: the board's columns, the nodes a task passes through, and the edges between them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from fusion.errors import BadInput, WrongState
from fusion.text import one_line

END = "end"  # The one node kind that has no runner.


class Role(StrEnum):
    """What a column is for. Code asks for a role, never for a column's name."""

    INTAKE = "intake"
    READY = "ready"
    WORK = "work"
    REVIEW = "review"
    DONE = "done"
    ARCHIVE = "archive"


@dataclass(frozen=True)
class Column:
    id: str
    name: str
    role: Role
    entry: str | None = None  # Where a card that is moved here starts.
    hint: str = ""


@dataclass(frozen=True)
class Node:
    id: str
    kind: str
    label: str
    column: str


@dataclass(frozen=True)
class Edge:
    source: str
    when: str  # success, failure, or outcome:VALUE
    target: str
    rework: int | None = None  # How often it may be taken before a person is asked. Only such edges may lead back.

    @property
    def key(self) -> str:
        return f"{self.source} {self.when}"


@dataclass(frozen=True)
class Graph:
    id: str
    name: str
    columns: tuple[Column, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Graph":
        return cls(
            data["id"],
            data["name"],
            tuple(Column(**{**each, "role": Role(each["role"])}) for each in data["columns"]),
            tuple(Node(**each) for each in data["nodes"]),
            tuple(Edge(**each) for each in data["edges"]),
        )

    def node(self, node_id: str) -> Node:
        return next(node for node in self.nodes if node.id == node_id)

    def column_named(self, name: str) -> Column:
        """By its id, or as a person would type its name."""
        for column in self.columns:
            if name.casefold() in (column.id.casefold(), column.name.casefold()):
                return column
        choices = ", ".join(column.id for column in self.columns)
        raise BadInput(f"There is no column {one_line(name, 40)}. Use one of: {choices}.", "UNKNOWN_COLUMN")

    def column_for(self, role: Role) -> Column:
        if found := next((column for column in self.columns if column.role is role), None):
            return found
        raise WrongState(f"The workflow {self.name} has no {role} column, so that cannot be done to this task.")

    def column_of(self, node_id: str) -> Column:
        return next(column for column in self.columns if column.id == self.node(node_id).column)

    def entry(self, role: Role) -> str:
        entry = self.column_for(role).entry
        assert entry, "validation gives every column but the archive an entry"
        return entry

    def edge(self, source: str, when: str) -> Edge | None:
        return next((edge for edge in self.edges if (edge.source, edge.when) == (source, when)), None)

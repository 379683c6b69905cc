"""A workflow: the board's columns, the nodes a task passes through, and the edges between them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, ClassVar

from annotated_types import Interval, Len, MaxLen, Predicate

from fusion.errors import BadInput, WrongState
from fusion.text import one_line

# The kinds that give a graph its structure. END is the one that has no runner.
END, SPLIT, JOIN, FOREACH = "end", "split", "join", "foreach"
EACH_STEP = "outcome:step"
EXHAUSTED = "outcome:exhausted"


def _has_only_small_letters_digits_and_dashes(name: str) -> bool:
    return name.isascii() and name.replace("-", "").isalnum() and name == name.lower()


Id = Annotated[str, Len(1, 40), Predicate(_has_only_small_letters_digits_and_dashes)]
Label = Annotated[str, Len(1, 80)]
Line = Annotated[str, MaxLen(500)]


class Declared:
    """For a dataclass that people write. pydantic checks it when they do, and is not needed to read it."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}


class Role(StrEnum):
    """What a column is for, in the order that work passes them. Code asks for a role, never for a column's name."""

    INTAKE = "intake"
    READY = "ready"
    WORK = "work"
    REVIEW = "review"
    DONE = "done"
    ARCHIVE = "archive"


class FieldType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    CHOICE = "choice"
    DATE = "date"
    URL = "url"


@dataclass(frozen=True)
class Column(Declared):
    id: Id
    name: Label
    role: Role
    entry: str | None = None  # Where a card that is moved here starts.
    hint: Line = ""
    agent: Line = ""  # This and the next are for those of its nodes that name none.
    model: Line = ""


@dataclass(frozen=True)
class Node(Declared):
    id: Id
    kind: Line
    label: Label
    column: Line
    group: Line = ""  # It runs only for a task that has chosen this group.
    agent: Line = ""
    model: Line = ""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Edge(Declared):
    source: Line
    when: Line  # success, failure, or outcome:VALUE
    target: Line
    rework: Annotated[int, Interval(ge=0, le=1000)] | None = None
    """How often it may be taken before a person is asked. Only such edges may lead back."""

    @property
    def key(self) -> str:
        return f"{self.source} {self.when}"


@dataclass(frozen=True)
class Group(Declared):
    """Nodes that each task chooses to have or not."""

    id: Id
    name: Label
    default: bool = False


@dataclass(frozen=True)
class TaskField(Declared):
    id: Id
    label: Label
    type: FieldType = FieldType.TEXT
    required: bool = False
    choices: Annotated[tuple[Label, ...], MaxLen(100)] = ()
    card: bool = False  # It is shown on the card.


@dataclass(frozen=True)
class Region:
    """The branches of a split, which end at its join, or the body of a foreach, which ends back at it."""

    opener: Node
    starts: Mapping[str, str]
    """The first node of each branch, by the value on its edge."""
    nodes: frozenset[str]
    ends: tuple[str, ...]
    """Validation leaves exactly one."""

    @property
    def is_parallel(self) -> bool:
        return self.opener.kind == SPLIT or bool(self.opener.options.get("parallel"))


@dataclass(frozen=True)
class Graph(Declared):
    id: Line
    name: Label
    columns: Annotated[tuple[Column, ...], Len(1, 12)]
    nodes: Annotated[tuple[Node, ...], Len(1, 200)]
    edges: Annotated[tuple[Edge, ...], MaxLen(1000)]
    description: Line = ""
    groups: Annotated[tuple[Group, ...], MaxLen(20)] = ()
    fields: Annotated[tuple[TaskField, ...], MaxLen(30)] = ()

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Graph":
        """For data that has been checked."""
        fields = ({**each, "choices": tuple(each.get("choices", ()))} for each in data.get("fields", ()))
        return cls(
            data["id"],
            data["name"],
            tuple(Column(**{**each, "role": Role(each["role"])}) for each in data["columns"]),
            tuple(Node(**each) for each in data["nodes"]),
            tuple(Edge(**each) for each in data["edges"]),
            data.get("description", ""),
            tuple(Group(**each) for each in data.get("groups", ())),
            tuple(TaskField(**{**each, "type": FieldType(each.get("type", "text"))}) for each in fields),
        )

    def node(self, node_id: str) -> Node:
        return self._nodes[node_id]

    def edge(self, source: str, when: str) -> Edge | None:
        return next((edge for edge in self.edges if (edge.source, edge.when) == (source, when)), None)

    def column_named(self, name: str) -> Column:
        """By its id, or as a person would type its name."""
        for column in self.columns:
            if name.casefold() in (column.id.casefold(), column.name.casefold()):
                return column
        choices = ", ".join(column.id for column in self.columns)
        raise BadInput(f"There is no column {one_line(name, 40)}. Use one of: {choices}.", "UNKNOWN_COLUMN")

    def column_for(self, role: Role) -> Column:
        """Lacking one, that of the next role at which work is unfinished, or else of the one before."""
        order = list(Role)[: list(Role).index(Role.DONE)]
        wanted = [*order[order.index(role) :], *reversed(order)] if role in order else [role]
        if found := next((column for each in wanted for column in self.columns if column.role is each), None):
            return found
        raise WrongState(f"The workflow {self.name} has no {role} column, so that cannot be done to this task.")

    def column_of(self, node_id: str) -> Column:
        return next(column for column in self.columns if column.id == self.node(node_id).column)

    def entry(self, role: Role) -> str:
        entry = self.column_for(role).entry
        assert entry, "validation gives every column but the archive an entry"
        return entry

    def reached(self, starts: Iterable[str], stops: Collection[str] = ()) -> set[str]:
        """With the starts, and the stops that it comes to."""
        reached, frontier = set[str](), set(starts)
        while frontier:
            reached |= frontier
            going = frontier.difference(stops)
            frontier = {edge.target for edge in self.edges if edge.source in going} - reached
        return reached

    def after_a_setback(self, node_id: str) -> str:
        """Where a task that has landed goes from a node that it cannot pass."""
        onward = self.edge(node_id, "success")
        return onward.target if onward and onward.rework is None else self.entry(Role.DONE)

    def way_past(self, node: Node) -> Edge | None:
        """The edge by which a node is skipped. A split is skipped with all its branches."""
        ends = self.regions[node.id].ends if node.kind == SPLIT else ()
        return self.edge(ends[0] if ends else node.id, "success")

    @cached_property
    def onward_edges(self) -> list[Edge]:
        """Those that have no budget and do not end a step. They form no cycle."""
        bodies = {name: region.nodes for name, region in self.regions.items() if region.opener.kind == FOREACH}
        return [edge for edge in self.edges if edge.rework is None and edge.source not in bodies.get(edge.target, ())]

    @cached_property
    def regions(self) -> dict[str, Region]:
        """By the node that opens each."""
        return {node.id: self._region(node) for node in self.nodes if node.kind in (SPLIT, FOREACH)}

    def region_around(self, node_id: str) -> Region | None:
        """The innermost."""
        around = (region for region in self.regions.values() if node_id in region.nodes)
        return min(around, key=lambda region: len(region.nodes), default=None)

    def region_ending_at(self, node_id: str) -> Region | None:
        return next((region for region in self.regions.values() if node_id in region.ends), None)

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    def _region(self, opener: Node) -> Region:
        is_split = opener.kind == SPLIT
        own = (edge for edge in self.edges if edge.source == opener.id and edge.when.startswith("outcome:"))
        starts = {edge.when.partition(":")[2]: edge.target for edge in own if is_split or edge.when == EACH_STEP}
        closers = {node.id for node in self.nodes if node.kind == JOIN} if is_split else {opener.id}
        reached = self.reached(starts.values(), closers)
        return Region(opener, starts, frozenset(reached - closers), tuple(sorted(reached & closers)))

"""The columns that a board has, and the one in which each task stands, whatever workflow it started with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from peewee import SQL, ModelSelect, Node, fn

from fusion.errors import BadInput
from fusion.store.database import db
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.tasks import choosing, filters, races
from fusion.tasks.models import Task, graph_of
from fusion.text import one_line
from fusion.workflow import library
from fusion.workflow.graph import Column, Graph, Role


@dataclass(frozen=True)
class Spot:
    """The tasks that are in one column of one snapshot."""

    digest: str
    column_id: str
    total: int

    @property
    def place(self) -> tuple[str, str]:
        return self.digest, self.column_id

    @property
    def graph(self) -> Graph:
        return graph_of(self.digest)

    @cached_property
    def column(self) -> Column:
        return next(each for each in self.graph.columns if each.id == self.column_id)


@dataclass(frozen=True)
class InUse:
    id: str
    name: str
    total: int


@dataclass(frozen=True)
class Layout:
    project: Project
    usual: Graph  # The workflow of its new tasks.
    graph: Graph
    is_narrowed: bool  # To the tasks of that workflow.
    every_spot: list[Spot]

    def column_for(self, column: Column) -> Column:
        return choosing.counterpart(self.graph, column.id, column.role)

    def spots(self, query: str = "") -> dict[str, list[Spot]]:
        """By the id of the column in which they stand."""
        found = self.every_spot
        if query:
            found = [Spot(*row) for row in db.execute(_counted(filters.tasks(self.project.id, query)))]
        placed: dict[str, list[Spot]] = {column.id: [] for column in self.graph.columns}
        for spot in found:
            if not self.is_narrowed or spot.graph.id == self.graph.id:
                placed[self.column_for(spot.column).id].append(spot)
        return placed

    def in_use(self, *, archive: bool = False) -> list[InUse]:
        """What there is to switch to. It is empty while the project's own workflow is the only one."""
        shown = [spot for spot in self.every_spot if (spot.column.role is Role.ARCHIVE) == archive]
        totals = Counter[str]()
        names = {self.graph.id: self.graph.name} if self.is_narrowed else {}
        for spot in shown:
            if spot.graph.id != races.WORKFLOW:
                totals[spot.graph.id] += spot.total
                names.setdefault(spot.graph.id, spot.graph.name)
        if not self.is_narrowed and set(names) <= {self.graph.id}:
            return []
        return sorted((InUse(each, name, totals[each]) for each, name in names.items()), key=lambda each: each.name)

    def called(self, name: str) -> list[Spot]:
        """What stands in the column of that name, and what has that name for its own column."""
        drawn = choosing.named(self.graph, name)
        found = [
            spot
            for spot in self.every_spot
            if self.column_for(spot.column) == drawn or choosing.named(spot.graph, name) == spot.column
        ]
        if found or drawn:
            return found
        graphs = [self.graph, *(spot.graph for spot in self.every_spot), *library.every(self.project.id)]
        if any(choosing.named(each, name) for each in graphs):
            return []
        choices = ", ".join(dict.fromkeys(column.id for each in graphs for column in each.columns))
        raise BadInput(f"There is no column {one_line(name, 40)}. Use one of: {choices}.", "UNKNOWN_COLUMN")


def of(project: Project, workflow: str = "") -> Layout:
    """The project's own columns, or those of one workflow. One that has been deleted lives on in its tasks."""
    spots = [Spot(*row) for row in _EVERY_SPOT.run(project.id)]
    usual = choosing.usual(project)
    if not workflow:
        return Layout(project, usual, usual, False, spots)
    kept = next((spot.graph for spot in spots if spot.graph.id == workflow), None)
    graph = choosing.saved(workflow, project.id) or kept or choosing.workflow(project, workflow)
    return Layout(project, usual, graph, True, spots)


def at(places: Sequence[tuple[str, str]]) -> list[Node]:
    """With a list for each column of the index, SQLite reads only a page of each spot, and merges those."""
    columns, digests = {column for _, column in places}, {digest for digest, _ in places}
    conditions: list[Node] = [Task.column.in_(sorted(columns)), Task.workflow.in_(sorted(digests))]
    if len(places) < len(columns) * len(digests):
        conditions.append(Task.workflow.concat(Task.column).in_(list(map("".join, places))))
    return conditions


def _counted(tasks: "ModelSelect[Task]") -> "ModelSelect[Task]":
    counts = tasks.select(Task.workflow, Task.column, fn.COUNT(SQL("*"))).where(filters.HAS_A_CARD)
    return counts.group_by(Task.column, Task.workflow)


_EVERY_SPOT = Prepared(lambda project_id: _counted(filters.tasks(project_id, "")))

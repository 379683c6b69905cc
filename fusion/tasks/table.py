"""The tasks as one list, in the order that the reader chose."""

from dataclasses import dataclass
from typing import Any

from peewee import Case, fn

from fusion.errors import BadInput
from fusion.tasks import board, filters, layouts
from fusion.tasks.board import Card
from fusion.tasks.layouts import Layout
from fusion.tasks.models import Priority, Task
from fusion.workflow.graph import Role

PAGE = 50
USUAL_ORDER = "-updated"


@dataclass(frozen=True)
class Row:
    card: Card
    updated_at: float


@dataclass(frozen=True)
class Table:
    workflow_id: str
    rows: list[Row]
    total: int
    page: int

    @property
    def first(self) -> int:
        return (self.page - 1) * PAGE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


def of(layout: Layout, query: str, order: str, page: int) -> Table:
    """`order` is a key of `_keys`, with a minus sign for the greatest first."""
    keys = _keys(layout)
    if (key := keys.get(order.removeprefix("-"))) is None:
        raise BadInput(f"The list can be sorted by {', '.join(keys)}, with a minus sign in front to turn it round.")
    spots = [spot for each in layout.spots(query).values() for spot in each if spot.column.role is not Role.ARCHIVE]
    found = filters.tasks(layout.project.id, query).where(filters.HAS_A_CARD, *layouts.at([s.place for s in spots]))
    total = sum(spot.total for spot in spots)
    page = max(1, min(page, -(-total // PAGE)))
    ordering = [each.desc() if order.startswith("-") else each.asc() for each in (key, Task.number)]
    ids = [each.id for each in found.select(Task.id).order_by(*ordering).paginate(page, PAGE)]  # Sorts little.
    tasks = list(Task.select(*board.CARD_FIELDS, Task.updated_at).where(Task.id.in_(ids)).order_by(*ordering))
    cards = board.cards(layout.project, tasks)
    rows = [Row(card, task.updated_at) for task, card in zip(tasks, cards, strict=True)]
    return Table(layout.graph.id, rows, total, page)


def _keys(layout: Layout) -> dict[str, Any]:
    places = {spot.column_id: layout.graph.columns.index(layout.column_for(spot.column)) for spot in layout.every_spot}
    return {
        "id": Task.number,
        "title": fn.LOWER(fn.COALESCE(fn.NULLIF(Task.title, ""), fn.SUBSTR(Task.description, 1, 60))),
        "column": Case(Task.column, list(places.items())) if places else Task.column,
        "priority": Case(Task.priority, [(each.value, each.level) for each in Priority]),
        "updated": Task.updated_at,
    }

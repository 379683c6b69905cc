"""The tasks as one list, in the order that the reader chose."""

from dataclasses import dataclass
from typing import Any

from peewee import Case, fn

from fusion.errors import BadInput
from fusion.store.projects import Project
from fusion.tasks import board
from fusion.tasks.board import Card
from fusion.tasks.models import Priority, Task
from fusion.workflow import library

PAGE = 50
USUAL_ORDER = "-updated"


@dataclass(frozen=True)
class Row:
    card: Card
    column: str
    updated_at: float


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    total: int
    page: int

    @property
    def first(self) -> int:
        return (self.page - 1) * PAGE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


def of(project: Project, query: str, order: str, page: int) -> Table:
    """`order` is a key of `_keys`, with a minus sign for the greatest first."""
    keys = _keys()
    if (key := keys.get(order.removeprefix("-"))) is None:
        raise BadInput(f"The list can be sorted by {', '.join(keys)}, with a minus sign in front to turn it round.")
    found = board.matching(project, query).where(~Task.archived)
    total = found.count()
    page = max(1, min(page, -(-total // PAGE)))
    ordering = [each.desc() if order.startswith("-") else each.asc() for each in (key, Task.number)]
    ids = [each.id for each in found.select(Task.id).order_by(*ordering).paginate(page, PAGE)]  # Sorts little.
    tasks = list(Task.select(*board.CARD_FIELDS, Task.updated_at).where(Task.id.in_(ids)).order_by(*ordering))
    cards = board.cards(project, tasks)
    rows = [
        Row(card, task.graph.column_named(task.column).name, task.updated_at)
        for task, card in zip(tasks, cards, strict=True)
    ]
    return Table(rows, total, page)


def _keys() -> dict[str, Any]:
    return {
        "id": Task.number,
        "title": fn.LOWER(fn.COALESCE(fn.NULLIF(Task.title, ""), fn.SUBSTR(Task.description, 1, 60))),
        "column": Case(Task.column, [(column.id, place) for place, column in enumerate(library.load().columns)]),
        "priority": Case(Task.priority, [(each.value, each.level) for each in Priority]),
        "updated": Task.updated_at,
    }

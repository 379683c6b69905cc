"""The tasks that are tied together by dependencies, as a graph to draw."""

from collections import defaultdict
from dataclasses import dataclass

from fusion.store.database import db
from fusion.store.projects import Project
from fusion.tasks import board, filters
from fusion.tasks.board import Card
from fusion.tasks.models import Dependency, Task

MOST = 120


@dataclass(frozen=True)
class Chains:
    cards: dict[str, Card]
    edges: list[tuple[str, str]]
    """From a task to one that waits for it."""
    left_out: int


def of(project: Project, query: str) -> Chains:
    """Unfinished tasks and what they wait for. With a query: the tasks that match, and all that is tied to them."""
    ties = Dependency.select(Dependency.needs, Dependency.task).join(Task, on=Dependency.task)
    ties = ties.where(Task.project + 0 == project.id, ~Task.deleted, ~Task.archived)
    edges: list[tuple[str, str]] = list(db.execute(ties if query else ties.where(Task.outcome.is_null())))
    neighbours = defaultdict(list)
    for first, then in edges:
        neighbours[first].append(then)
        neighbours[then].append(first)
    starts = (
        [task_id for (task_id,) in db.execute(filters.tasks(project.id, query).select(Task.id))]
        if query
        else neighbours
    )
    reached = _nearest_first(sorted((each for each in starts if each in neighbours), key=_number), neighbours)
    tasks = list(Task.select(*board.CARD_FIELDS).where(Task.id.in_(reached[:MOST])).order_by(Task.number))
    cards = {card.id: card for card in board.cards(project, tasks)}
    shown = [(first, then) for first, then in edges if first in cards and then in cards]
    return Chains(cards, shown, len(reached) - len(cards))


def _nearest_first(starts: list[str], neighbours: dict[str, list[str]]) -> list[str]:
    """One whole group after another, so that a cut leaves few tasks without their ties."""
    seen: dict[str, None] = {}
    for start in starts:
        frontier = [start]
        while frontier := [each for each in dict.fromkeys(frontier) if each not in seen]:
            seen |= dict.fromkeys(frontier)
            frontier = [other for each in frontier for other in neighbours[each]]
    return list(seen)


def _number(task_id: str) -> int:
    return int(task_id.rpartition("-")[2])

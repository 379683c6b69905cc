"""What landed, in any project, since the user last looked, and what it cost."""

from dataclasses import dataclass

from peewee import JOIN, DoubleField, IntegerField, fn

from fusion.harness.spending import known_cost
from fusion.store.changes import Change, announce
from fusion.store.database import Row, transaction
from fusion.tasks import board
from fusion.tasks.models import Ending, Task
from fusion.usage.landings import LandedTask

AWAY = 30 * 60  # After so long without a look, the next one is a new visit. A reload is not.
MOST = 12

Task.add_index(Task.arrived_at)


class Visit(Row):
    """One row for all of the user's devices."""

    id = IntegerField(primary_key=True)
    latest = DoubleField()
    since = DoubleField()  # The last look of the visit before.


@dataclass(frozen=True)
class Landing:
    task: Task
    cost: float | None


@dataclass(frozen=True)
class Recap:
    since: float
    total: int
    cost: float | None
    unpriced_calls: int
    latest: list[Landing]


def look(now: float, *, caught_up: bool = False) -> None:
    with transaction():
        before = Visit.get_or_none()
        since = now if caught_up else 0 if not before else before.latest if now - before.latest > AWAY else before.since
        Visit.delete().execute()
        Visit.create(id=1, latest=now, since=since)
        if before and since != before.since:
            announce(Change())


def of_this_visit() -> Recap:
    since = Visit.select(Visit.since).scalar() or 0
    landed = Task.select().join(LandedTask, JOIN.LEFT_OUTER, on=LandedTask.task_id == Task.id)
    landed = landed.where(Task.outcome == Ending.LANDED, Task.arrived_at > since, board.in_a_listed_project())
    amounts = map(fn.SUM, (LandedTask.dollars, LandedTask.calls, LandedTask.unpriced_calls))
    total, *sums = landed.select(fn.COUNT(Task.id), *amounts).scalar(as_tuple=True)
    dollars, calls, unpriced = (each or 0 for each in sums)
    newest = list(landed.order_by(Task.arrived_at.desc()).limit(MOST))
    measured = LandedTask.select().where(LandedTask.task_id.in_([task.id for task in newest]))
    costs = {each.task_id: known_cost(each.dollars, each.calls, each.unpriced_calls) for each in measured}
    latest = [Landing(task, costs.get(task.id, 0)) for task in newest]  # A revert has no agent, and so no measure.
    return Recap(since, total, known_cost(dollars, calls, unpriced), unpriced, latest)

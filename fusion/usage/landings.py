"""How each model's tasks went. A task is measured once, as it lands, so that a report reads no timeline."""

import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from peewee import BooleanField, CharField, DoubleField, IntegerField, fn

from fusion.harness.spending import known_cost
from fusion.harness.transcript import ModelCall
from fusion.store import events
from fusion.store.database import Row, db
from fusion.tasks import switching, transition
from fusion.tasks.models import Task

EXECUTOR = "executor"
EXECUTORS_NODE = "execute"


class LandedTask(Row):
    task_id = CharField(primary_key=True)
    project_id = IntegerField()
    at = DoubleField()
    model = CharField()
    first_pass = BooleanField()
    seconds = DoubleField()
    calls = IntegerField()
    unpriced_calls = IntegerField()
    dollars = DoubleField()

    class Meta:
        indexes = ((("project_id", "at"), False),)


@dataclass(frozen=True)
class Performance:
    model: str
    landed: int
    first_pass_rate: float
    cost_per_task: float | None
    unpriced_calls: int
    cycle_seconds: float


def by_model(project_id: int, since: float) -> list[Performance]:
    """The model that landed most comes first."""
    measures = (LandedTask.first_pass, LandedTask.seconds, LandedTask.calls, LandedTask.unpriced_calls)
    query = LandedTask.select(LandedTask.model, *measures, LandedTask.dollars)
    tasks = defaultdict(list)
    # SQLite has no median. Its rows are taken as they come, since converting them takes longer than the rest.
    for row in db.execute(query.where(LandedTask.project_id == project_id, LandedTask.at >= since)):
        tasks[row[0]].append(row)
    found = []
    for model, rows in tasks.items():
        _, first_passes, seconds, calls, unpriced, dollars = zip(*rows, strict=True)
        cost = known_cost(sum(dollars) / len(rows), sum(calls), sum(unpriced))
        found.append(Performance(model, len(rows), sum(first_passes) / len(rows), cost, sum(unpriced), median(seconds)))
    return sorted(found, key=lambda each: (-each.landed, each.model))


def _measure(task: Task) -> None:
    attempts = list(Task.select().where(Task.entered_for == task.id))
    builders = [task, *(each for each in attempts if each.id == task.context.get("race", {}).get("chosen"))]
    if not (model := _model_of(builders)):  # As for a revert, which no agent built.
        return
    count, now = fn.COUNT(ModelCall.id), time.time()
    query = ModelCall.select(count, count - fn.COUNT(ModelCall.cost), fn.SUM(ModelCall.cost), fn.MIN(ModelCall.at))
    everyone = ModelCall.subject.in_([each.id for each in (task, *attempts)])
    calls, unpriced, dollars, began = query.where(everyone).scalar(as_tuple=True)
    LandedTask.delete().where(LandedTask.task_id == task.id).execute()
    LandedTask.create(
        task_id=task.id,
        project_id=task.project_id,
        at=now,
        model=model,
        first_pass=sum(map(_trips_to_the_executor, builders)) <= 1,
        seconds=max(now - began, 0),
        calls=calls,
        unpriced_calls=unpriced,
        dollars=dollars or 0,
    )


def _model_of(builders: list[Task]) -> str | None:
    """The one that answered most of the executor's calls, or the later of two that answered as many."""
    theirs = (ModelCall.subject.in_([each.id for each in builders]), ModelCall.role == EXECUTOR)
    models = ModelCall.select(ModelCall.model).where(*theirs).group_by(ModelCall.model)
    found: str | None = models.order_by(fn.COUNT(ModelCall.id).desc(), fn.MAX(ModelCall.id).desc()).scalar()
    return found


def _trips_to_the_executor(task: Task) -> int:
    """Trying the same node again, as after an outage, is no new trip."""
    building = {node.id for node in task.graph.nodes if node.kind == EXECUTORS_NODE}
    way = (event.data["to"] for event in switching.moves(events.about(task.id)))
    return sum(node in building for node, _ in groupby(way))


transition.ON_LANDING.append(_measure)

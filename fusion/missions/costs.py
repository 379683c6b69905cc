"""What a mission's tasks have cost, and its cap on every model call that they make."""

from collections.abc import Sequence
from typing import NamedTuple

from peewee import fn

from fusion.engine.jobs import Job
from fusion.harness import budgets, spending
from fusion.harness.budgets import Need
from fusion.missions.models import Mission, MissionTask
from fusion.store.database import db
from fusion.tasks import transition
from fusion.tasks.models import Task
from fusion.usage.totals import Aspect, UsageTotal
from fusion.workflow.outcomes import Wait

AT_THE_CAP = "Its mission has reached its spending cap. It goes on when you raise the cap."
_TWO_DAYS = 2 * 86_400  # Days are local, and a machine may change its zone.


class Spend(NamedTuple):
    calls: int
    unpriced_calls: int
    dollars: float
    tokens: int

    @property
    def cost(self) -> float | None:
        return spending.known_cost(self.dollars, self.calls, self.unpriced_calls)

    @staticmethod
    def total(spends: Sequence["Spend"]) -> "Spend":
        return Spend(*map(sum, zip(*spends, strict=True))) if spends else NOTHING


NOTHING = Spend(0, 0, 0.0, 0)


def by_task(missions: Sequence[Mission]) -> dict[str, Spend]:
    """With strands and races, and with the estimates of calls that are under way."""
    ours = MissionTask.select(MissionTask.task).where(MissionTask.mission.in_([each.id for each in missions]))
    tokens = UsageTotal.input_tokens + UsageTotal.output_tokens
    sums = map(fn.SUM, (UsageTotal.calls, UsageTotal.unpriced_calls, UsageTotal.dollars, tokens))
    query = UsageTotal.select(UsageTotal.name, *sums).where(
        UsageTotal.project_id.in_(list({each.project_id for each in missions})),
        UsageTotal.aspect == Aspect.TASK,
        UsageTotal.day >= spending.day_of(min(each.created_at for each in missions) - _TWO_DAYS),
        UsageTotal.name.in_(ours),
    )
    return {name: Spend(*amounts) for name, *amounts in db.execute(query.group_by(UsageTotal.name))}


def has_room(mission: Mission, spent: Spend, need: Need = Need()) -> bool:  # noqa: B008
    measures = (
        (spent.dollars, need.dollars, mission.budget_dollars),
        (spent.tokens, need.tokens, mission.budget_tokens),
    )
    return all(used < cap and used + needed <= cap for used, needed, cap in measures)


def guard(subject: str, need: Need) -> None:
    """A task that has no room waits in mid-conversation. It takes no slot, and it is the mission that asks."""
    task = Task.with_id(subject)
    if task and (link := MissionTask.with_id(task.owner_id)):
        mission = Mission.get_by_id(link.mission_id)
        if not has_room(mission, Spend.total(list(by_task([mission]).values())), need):
            raise Wait(AT_THE_CAP)


def held_at_the_cap(mission_ids: Sequence[int]) -> list[tuple[int, str]]:
    """Each task with its mission."""
    waiting = Task.select(MissionTask.mission, Task.id).join(Job, on=Job.subject == Task.id)
    linked = waiting.join(MissionTask, on=MissionTask.task == fn.COALESCE(Task.entered_for, Task.id))
    held = linked.where(Job.run_at >= transition.NEVER, Task.reason == AT_THE_CAP)
    return list(db.execute(held.where((MissionTask.mission + 0).in_(mission_ids))))


budgets.GUARDS.append(guard)

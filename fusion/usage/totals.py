"""Each day's calls, added up by model, by agent and by task as they are made, so that a report reads no call."""

from dataclasses import dataclass, fields
from datetime import date
from enum import StrEnum
from typing import Any

from peewee import BigIntegerField, CharField, CompositeKey, DoubleField, IntegerField, fn

from fusion.harness import spending
from fusion.harness.transcript import ModelCall
from fusion.store.database import Row
from fusion.store.prepared import Prepared
from fusion.tasks.models import Task


class Aspect(StrEnum):
    MODEL = "model"
    AGENT = "agent"
    TASK = "task"


class UsageTotal(Row):
    project_id = IntegerField()
    aspect = CharField()
    day = CharField()  # The server's local date, as 2030-12-31.
    name = CharField()
    calls = IntegerField()
    unpriced_calls = IntegerField()
    dollars = DoubleField()
    input_tokens = BigIntegerField()
    cache_read_tokens = BigIntegerField()
    output_tokens = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("project_id", "aspect", "day", "name")


@dataclass(frozen=True)
class Total:
    name: str
    calls: int = 0
    unpriced_calls: int = 0
    dollars: float = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0

    @property
    def cost(self) -> float | None:
        return spending.known_cost(self.dollars, self.calls, self.unpriced_calls)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cache_read_tokens / self.input_tokens if self.input_tokens else None


_AMOUNTS = [each.name for each in fields(Total)[1:]]


def by(aspect: Aspect, project_id: int, days: tuple[date, date], most: int | None = None) -> list[Total]:
    """The dearest first."""
    tokens = fn.SUM(UsageTotal.input_tokens + UsageTotal.output_tokens)
    query = _grouped(UsageTotal.name, aspect, project_id, days)
    return [Total(*row) for row in query.order_by(fn.SUM(UsageTotal.dollars).desc(), tokens.desc()).limit(most)]


def by_day(project_id: int, days: tuple[date, date]) -> list[Total]:
    """Every day from the first to the last, whether or not it had a call."""
    found = {row[0]: Total(*row) for row in _grouped(UsageTotal.day, Aspect.MODEL, project_id, days)}
    names = (date.fromordinal(each).isoformat() for each in range(days[0].toordinal(), days[1].toordinal() + 1))
    return [found.get(name) or Total(name) for name in names]


def together(name: str, parts: list[Total]) -> Total:
    return Total(name, *(sum(getattr(part, amount) for part in parts) for amount in _AMOUNTS))


def _grouped(column: Any, aspect: Aspect, project_id: int, days: tuple[date, date]) -> Any:
    query = UsageTotal.select(column, *(fn.SUM(getattr(UsageTotal, amount)) for amount in _AMOUNTS))
    within = UsageTotal.day.between(*map(date.isoformat, days))
    ours = query.where(UsageTotal.project_id == project_id, UsageTotal.aspect == aspect, within)
    return ours.group_by(column).having(fn.SUM(UsageTotal.calls) > 0).tuples()


_ENTERED_FOR = Prepared(lambda task_id: Task.select(Task.entered_for).where(Task.id == task_id))
_ADD = spending.adding(
    [UsageTotal.project_id, UsageTotal.aspect, UsageTotal.day, UsageTotal.name],
    [getattr(UsageTotal, amount) for amount in _AMOUNTS],
)


def _tally(call: ModelCall, sign: int) -> None:
    (race,) = _ENTERED_FOR.first(call.subject) or [None]
    tokens = (call.input_tokens, call.cache_read_tokens, call.output_tokens)
    one = Total("", 1, call.cost is None, call.cost or 0, *tokens)
    amounts = [sign * getattr(one, amount) for amount in _AMOUNTS]
    for aspect, name in {Aspect.MODEL: call.model, Aspect.AGENT: call.role, Aspect.TASK: race or call.subject}.items():
        _ADD.run(call.project_id or spending.NO_PROJECT, aspect, spending.day_of(call.at), name, *amounts)


spending.TALLIES.append(_tally)

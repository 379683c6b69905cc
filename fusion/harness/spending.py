"""What has been spent. Totals are kept by project and day, so that a million calls are as quick to read as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from peewee import EXCLUDED, BigIntegerField, CharField, CompositeKey, DoubleField, Field, IntegerField, fn

from fusion.harness.transcript import ModelCall
from fusion.store.database import Row, transaction
from fusion.store.prepared import Prepared
from fusion.store.settings import Settings

NO_PROJECT = 0

# Totals that features keep. Each is given a call, and 1 to add it or -1 to take it back, in the same transaction.
TALLIES: list[Callable[[ModelCall, int], None]] = []


class DailySpend(Row):
    day = CharField()  # The server's local date, as 2030-12-31.
    project_id = IntegerField()
    calls = IntegerField()
    unpriced_calls = IntegerField()
    dollars = DoubleField()
    tokens = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("day", "project_id")


@dataclass(frozen=True)
class Allowance:
    dollars: float | None
    """None if no call's price is known. With any `unpriced_calls`, the true amount is at least this."""
    dollar_cap: float
    tokens: int
    token_cap: int
    unpriced_calls: int


@dataclass(frozen=True)
class Summary:
    today: Allowance
    """One project's."""
    month: Allowance
    """All projects'."""


def summary(project_id: int | None, settings: Settings, now: float) -> Summary:
    today = day_of(now)
    day = _OF_DAY.first(today, project_id or NO_PROJECT)
    month = _OF_DAYS.first(f"{today[:8]}01", f"{today[:8]}31")
    return Summary(
        _allowance(day, settings.daily_budget_dollars, settings.daily_budget_tokens),
        _allowance(month, settings.overall_budget_dollars, settings.overall_budget_tokens),
    )


def of_subjects(subjects: Sequence[str], settings: Settings, since: float) -> Allowance:
    calls, tokens = fn.COUNT(ModelCall.id), fn.SUM(ModelCall.input_tokens + ModelCall.output_tokens)
    query = ModelCall.select(calls, calls - fn.COUNT(ModelCall.cost), fn.SUM(ModelCall.cost), tokens)
    totals = query.where(ModelCall.subject.in_(subjects), ModelCall.at >= since).scalar(as_tuple=True)
    return _allowance(totals, settings.task_budget_dollars, settings.task_budget_tokens)


def record(call: ModelCall) -> None:
    """Store a call, or correct one that is stored."""
    with transaction():
        if call.id:
            _tally(ModelCall.get_by_id(call.id), -1)
        call.save()
        _tally(call, 1)


def refund(call: ModelCall) -> None:
    with transaction():
        _tally(call, -1)
        call.delete_instance()


def amounts(call: ModelCall, sign: int) -> list[float]:
    """Calls, unpriced calls, dollars and tokens."""
    return [sign * each for each in (1, call.cost is None, call.cost or 0, call.input_tokens + call.output_tokens)]


def _tally(call: ModelCall, sign: int) -> None:
    _ADD.run(day_of(call.at), call.project_id or NO_PROJECT, *amounts(call, sign))
    for tally in TALLIES:
        tally(call, sign)


def adding(key: Sequence[Field], amounts: Sequence[Field]) -> Prepared:
    """Adds to a row of totals, or begins it. It is run with the values of the key and then the amounts."""
    model, columns = key[0].model, [*key, *amounts]
    added = {column: column + getattr(EXCLUDED, column.name) for column in amounts}
    return Prepared(lambda *row: model.insert_many([row], columns).on_conflict(conflict_target=key, update=added))


_AMOUNTS = (DailySpend.calls, DailySpend.unpriced_calls, DailySpend.dollars, DailySpend.tokens)
_SUMS = [fn.SUM(amount) for amount in _AMOUNTS]
_ADD = adding((DailySpend.day, DailySpend.project_id), _AMOUNTS)
_OF_DAY = Prepared(
    lambda day, ours: DailySpend.select(*_SUMS).where(DailySpend.day == day, DailySpend.project_id == ours)
)
_OF_DAYS = Prepared(lambda first, last: DailySpend.select(*_SUMS).where(DailySpend.day.between(first, last)))


def _allowance(totals: tuple[Any, ...], dollar_cap: float, token_cap: int) -> Allowance:
    calls, unpriced, dollars, tokens = (each or 0 for each in totals)
    return Allowance(known_cost(float(dollars), calls, unpriced), dollar_cap, int(tokens), token_cap, unpriced)


def known_cost(dollars: float, calls: int, unpriced_calls: int) -> float | None:
    """None if no call's price is known. With any unpriced call, the true amount is at least this."""
    return None if 0 < calls == unpriced_calls else abs(round(dollars, 9))  # Corrections leave dust.


def day_of(at: float) -> str:
    return date.fromtimestamp(at).isoformat()

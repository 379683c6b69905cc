"""Whether one more call fits the caps, and the sentence for a card when it does not."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from peewee import BigIntegerField, CharField, DoubleField, IntegerField, Query, fn

from fusion.engine.jobs import Attempt, Job
from fusion.harness import spending
from fusion.harness.brief import Brief
from fusion.harness.failures import OverBudget, Postponed
from fusion.harness.spending import NO_PROJECT, Allowance
from fusion.harness.transcript import ModelCall
from fusion.store.database import Row
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.store.settings import of as settings_of
from fusion.text import counted, dollars

BYTES_A_TOKEN = 3  # Prose has about four. A cap is better reached early than passed.
LOOK_AGAIN = 10.0  # From then on the gate keeps the job waiting, for as long as the cap has no room.
SHORTFALL_LASTS = 300.0  # Then the job measures its call again: its model or its prompt may have changed.


@dataclass(frozen=True)
class Need:
    """What a call is expected to take. A price that is not known adds no dollars."""

    dollars: float = 0
    tokens: int = 0


GUARDS: list[Callable[[str, Need], None]] = []
"""Caps that features keep. Each is given a job's subject, and raises to stop a call before it is booked."""


class Shortfall(Row):
    """A call that a shared cap had no room for. Without it the gate would see room left, and admit the job again."""

    subject = CharField(primary_key=True)
    project_id = IntegerField(index=True)
    dollars = DoubleField()
    tokens = BigIntegerField()
    until = DoubleField()


def admit(attempt: Attempt, brief: Brief[Any], need: Need, call: ModelCall | None = None) -> None:
    """Raises OverBudget or Postponed unless there is room under the caps as they are set now. Books `call` in it."""
    job, now = attempt.job, time.time()
    with attempt.transaction():
        for guard in GUARDS:
            guard(job.subject, need)
        caps = settings_of(Project.with_id(job.project_id))
        let_through(job)
        own = own_obstacle([job.subject, *brief.spends_with], caps, brief.spending_since, need)
        if not own:
            brief.afford(need.dollars, need.tokens)
            if not shared_obstacle(job.project_id, caps, now, need):
                if call:
                    call.payer = brief.payer
                    spending.record(call)
                return
            hold_back(job, need, now)
    raise OverBudget(own) if own else Postponed(now + LOOK_AGAIN)


def own_obstacle(subjects: Sequence[str], settings: Settings, since: float, need: Need) -> str | None:
    if reached := _reached(spending.of_subjects(subjects, settings, since), "task", need):
        return f"It has reached its {reached} Raise the limit in Settings, or try again to allow as much once more."
    return None


def shared_obstacle(project_id: int | None, settings: Settings, now: float, need: Need) -> str | None:
    spent = spending.summary(project_id, settings, now)
    if reached := _reached(spent.month, "overall", need):
        return f"All projects have reached the monthly {reached} Work goes on next month, or when you raise the limit."
    if reached := _reached(spent.today, "daily", need):
        return f"This project has reached its daily {reached} Work goes on at midnight, or when you raise the limit."
    return None


def hold_back(job: Job, need: Need, now: float) -> None:
    """Callers hold the transaction."""
    let_through(job)
    place = {"subject": job.subject, "project_id": job.project_id or NO_PROJECT}
    Shortfall.insert(**place, dollars=need.dollars, tokens=need.tokens, until=now + SHORTFALL_LASTS).execute()


def let_through(job: Job) -> None:
    Shortfall.delete().where(Shortfall.subject == job.subject).execute()


def held_back(project_id: int, now: float) -> Need:
    """The largest call that is waiting for room. A paused or deleted task has no job, and holds nobody up."""
    return Need(*(each or 0 for each in _largest_shortfall.first(project_id, now)))


@Prepared
def _largest_shortfall(project_id: int, now: float) -> Query:
    largest = Shortfall.select(fn.MAX(Shortfall.dollars), fn.MAX(Shortfall.tokens))
    queued = largest.join(Job, on=Job.subject == Shortfall.subject)
    return queued.where(Shortfall.project_id == project_id, Shortfall.until > now)


def _reached(allowance: Allowance, scope: str, need: Need) -> str | None:
    measures = (
        ("Dollars", dollars, allowance.dollars or 0, allowance.dollar_cap, need.dollars),
        ("Tokens", _tokens, allowance.tokens, allowance.token_cap, need.tokens),
    )
    for unit, written, used, cap, needed in measures:
        limit = f"limit of {written(cap)} ({scope}Budget{unit})"
        if used >= cap:
            return f"{limit}."
        if used + needed > cap:
            return f"{limit}: the next call needs about {written(needed)}, with {written(cap - used)} left."
    return None


def _tokens(amount: float | None) -> str:
    return counted(int(amount or 0), "token")

"""An agent's budget. Its heartbeats and its tasks are paid from it, and totals are kept by day."""

from collections.abc import Sequence
from datetime import date, timedelta

from peewee import fn

from fusion.agents.models import Agent, AgentSpend, Period, rows
from fusion.harness import spending
from fusion.harness.failures import OverBudget
from fusion.harness.spending import Allowance
from fusion.harness.transcript import ModelCall
from fusion.text import counted, dollars

ADVICE = "Raise the agent's budget, or try again"

_AMOUNTS = (AgentSpend.calls, AgentSpend.unpriced_calls, AgentSpend.dollars, AgentSpend.tokens)
_ADD = spending.adding((AgentSpend.payer, AgentSpend.day), _AMOUNTS)


class AgentOverBudget(OverBudget):
    """Trying again renews a task's budget, and must not seem to renew this one."""


def first_day(period: str, now: float) -> str:
    today = spending.day_of(now)
    return today if period == Period.DAY else f"{today[:8]}01"


def spent(agents: Sequence[Agent], now: float) -> dict[int, Allowance]:
    """By each, in its own period."""
    totals = {}
    for period in {each.budget_period for each in agents}:
        payers = [each.subject for each in agents if each.budget_period == period]
        sums = AgentSpend.select(AgentSpend.payer, *map(fn.SUM, _AMOUNTS)).group_by(AgentSpend.payer)
        found = sums.where(AgentSpend.payer.in_(payers), AgentSpend.day >= first_day(period, now))
        totals.update({payer: amounts for payer, *amounts in rows(found)})

    def allowance(agent: Agent) -> Allowance:
        calls, unpriced, cost, tokens = totals.get(agent.subject, (0, 0, 0, 0))
        known = spending.known_cost(cost, calls, unpriced)
        return Allowance(known, agent.budget_dollars, tokens, agent.budget_tokens, unpriced)

    return {each.id: allowance(each) for each in agents}


def by_day(agent: Agent, days: int = 62) -> list[AgentSpend]:
    """The newest first."""
    since = (date.today() - timedelta(days)).isoformat()
    ours = AgentSpend.select().where(AgentSpend.payer == agent.subject, AgentSpend.day > since, AgentSpend.calls > 0)
    return list(ours.order_by(AgentSpend.day.desc()))


def obstacle(agent: Agent, used: Allowance, cost: float = 0, tokens: int = 0) -> str:
    """Why a call of this size does not fit, if it does not."""
    if (so_far := used.dollars or 0) >= used.dollar_cap or so_far + cost > used.dollar_cap:
        cap, left = dollars(used.dollar_cap), dollars(max(used.dollar_cap - so_far, 0))
    elif used.tokens >= used.token_cap or used.tokens + tokens > used.token_cap:
        cap, left = counted(used.token_cap, "token"), f"{max(used.token_cap - used.tokens, 0):,}"
    else:
        return ""
    then = "tomorrow" if agent.budget_period == Period.DAY else "next month"
    return f"{agent.name} has {left} left of {cap} a {agent.budget_period}, too little for a call. {ADVICE} {then}."


def require_room(agent_id: int, now: float, cost: float, tokens: int) -> None:
    """Under the budget as it is set now."""
    agent = Agent.get_by_id(agent_id)
    if reason := obstacle(agent, spent([agent], now)[agent.id], cost, tokens):
        raise AgentOverBudget(reason)


def _tally(call: ModelCall, sign: int) -> None:
    if call.payer:
        _ADD.run(call.payer, spending.day_of(call.at), *spending.amounts(call, sign))


spending.TALLIES.append(_tally)

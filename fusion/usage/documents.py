"""A report as JSON, the same for the API and for `--json`."""

from typing_extensions import TypedDict

from fusion.harness.rate_limits import RateWindow
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.usage.report import Report


class Allowance(TypedDict):
    dollars: float | None
    dollarCap: float
    tokens: int
    tokenCap: int
    unpricedCalls: int


class Amounts(TypedDict):
    calls: int
    unpricedCalls: int
    cost: float | None
    inputTokens: int
    cacheReadTokens: int
    outputTokens: int
    cacheHitRate: float | None


class DayAmounts(Amounts):
    day: str


class ModelAmounts(Amounts):
    model: str


class AgentAmounts(Amounts):
    agent: str


class TaskAmounts(Amounts):
    id: str
    title: str | None


class Performance(TypedDict):
    model: str
    landed: int
    firstPassRate: float
    costPerTask: float | None
    unpricedCalls: int
    cycleSeconds: float


class RateLimit(TypedDict):
    provider: str
    model: str
    name: str
    used: float
    limit: int | None
    remaining: int | None
    resetsAt: str | None
    seenAt: str


_Period = TypedDict("_Period", {"from": str, "to": str})


class UsageReport(_Period):
    projectId: int
    today: Allowance
    month: Allowance
    total: Amounts
    byDay: list[DayAmounts]
    byModel: list[ModelAmounts]
    byAgent: list[AgentAmounts]
    byTask: list[TaskAmounts]
    performance: list[Performance]
    rateLimits: list[RateLimit]


def usage(report: Report) -> UsageReport:
    return {
        "projectId": report.project.id,
        "from": report.days[0].name,
        "to": report.days[-1].name,
        "today": fill(Allowance, report.caps.today),
        "month": fill(Allowance, report.caps.month),
        "total": fill(Amounts, report.total),
        "byDay": [fill(DayAmounts, each, day=each.name) for each in report.days],
        "byModel": [fill(ModelAmounts, each, model=each.name) for each in report.models],
        "byAgent": [fill(AgentAmounts, each, agent=each.name) for each in report.agents],
        "byTask": [fill(TaskAmounts, each, id=each.name, title=report.titles.get(each.name)) for each in report.tasks],
        "performance": [fill(Performance, each) for each in report.performance],
        "rateLimits": [_window(each) for each in report.windows],
    }


def _window(window: RateWindow) -> RateLimit:
    resets_at = window.resets_at and timestamp(window.resets_at)
    return fill(RateLimit, window, resetsAt=resets_at, seenAt=timestamp(window.seen_at))

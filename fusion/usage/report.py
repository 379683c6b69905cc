"""One project's usage over its last days, the same for the page, the API and the command."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from fusion.harness import rate_limits, spending
from fusion.harness.rate_limits import RateWindow
from fusion.store import settings
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.usage import landings, totals
from fusion.usage.landings import Performance
from fusion.usage.totals import Aspect, Total

USUAL_DAYS = 30
MOST_DAYS = 366
MOST_TASKS = 20
MOST_COLUMNS = 92


@dataclass(frozen=True)
class Report:
    project: Project
    at: float
    caps: spending.Summary
    total: Total
    days: list[Total]
    models: list[Total]
    agents: list[Total]
    tasks: list[Total]
    """Only the dearest."""
    titles: dict[str, str]
    """Of those among them that have not been deleted."""
    performance: list[Performance]
    windows: list[RateWindow]

    @property
    def columns(self) -> tuple[str, list[Total]]:
        """What a chart shows: days, or else weeks that end today, each named by its first day."""
        if len(self.days) <= MOST_COLUMNS:
            return "day", self.days
        weeks = (self.days[max(end - 7, 0) : end] for end in reversed(range(len(self.days), 0, -7)))
        return "week", [totals.together(week[0].name, week) for week in weeks]


def of(project: Project, days: int, now: float) -> Report:
    """Today is the last of the days."""
    today = date.fromtimestamp(now)
    period = (today - timedelta(days - 1), today)
    start = datetime.combine(period[0], time.min).timestamp()
    models, tasks = totals.by(Aspect.MODEL, project.id, period), totals.by(Aspect.TASK, project.id, period, MOST_TASKS)
    named = Task.select(Task.id, Task.title, Task.description).where(Task.id.in_([each.name for each in tasks]))
    return Report(
        project=project,
        at=now,
        caps=spending.summary(project.id, settings.of(project), now),
        total=totals.together("All", models),
        days=totals.by_day(project.id, period),
        models=models,
        agents=totals.by(Aspect.AGENT, project.id, period),
        tasks=tasks,
        titles={task.id: task.headline for task in named.where(~Task.deleted)},
        performance=landings.by_model(project.id, start),
        windows=rate_limits.since(start),
    )

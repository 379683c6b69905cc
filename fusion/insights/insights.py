"""Finding insights, and what a person does with one."""

from collections import Counter
from collections.abc import Sequence

from peewee import ModelSelect, fn

from fusion.errors import NotFound, WrongState
from fusion.harness import prompts
from fusion.insights.models import OPEN, Insight, InsightStatus
from fusion.insights.schemas import Filters
from fusion.store import events
from fusion.store.database import db, has_words, transaction
from fusion.store.projects import Project
from fusion.tasks import origins
from fusion.tasks.schemas import NewTask
from fusion.text import one_line


def find(insight_id: int) -> Insight:
    found = Insight.with_id(min(insight_id, 2**31))
    if not found or found.project.removed:
        raise NotFound(f"There is no insight {one_line(str(insight_id), 20)}.", "INSIGHT_NOT_FOUND")
    return found


def listing(project: Project, filters: Filters, *, after: int = 0, limit: int) -> list[Insight]:
    """The newest first. `after` is the id of the last one seen."""
    query = _matching(project, filters).select(Insight.id)
    if filters.status != "all":
        query = query.where(Insight.status.in_(OPEN if filters.status == "open" else [filters.status]))
    return among((query.where(Insight.id < after) if after else query).order_by(Insight.id.desc()).limit(limit))


def among(ids: "Sequence[int] | ModelSelect[Insight]") -> list[Insight]:
    return list(Insight.select().where(Insight.id.in_(ids)).order_by(Insight.id.desc()))


def counts(project: Project, filters: Filters) -> Counter[str]:
    """How many there would be for each value of the status filter."""
    query = _matching(project, filters).select(Insight.status, fn.COUNT(Insight.id)).group_by(Insight.status)
    found: Counter[str] = Counter(dict(db.execute(query)))
    found.update(all=found.total(), open=sum(found[status] for status in OPEN))
    return found


def set_status(insight_id: int, status: InsightStatus) -> Insight:
    with transaction():
        insight = find(insight_id)
        if insight.status != status:
            insight.status = status
            insight.save()
            did = "reopened" if status is InsightStatus.NEW else status
            text = f"{did.capitalize()} the insight “{insight.title}”."
            events.record(f"insight:{did}", text, insight.project_id, insight=insight.id)
    return insight


def make_task(insight_id: int) -> Insight:
    """Once, however often it is asked for. It also confirms the insight."""
    with transaction():
        insight = find(insight_id)
        if insight.task and insight.task.deleted:
            problem = f"It became {insight.task_id}, which has been deleted. Restore that task."
            raise WrongState(problem, "TASK_DELETED")
        if insight.task:
            return insight
        description = prompts.render("insight_task", insight=insight)
        new = NewTask.parse({"title": insight.title, "description": description, "priority": insight.impact})
        cause = origins.Cause("insight", str(insight.id), f"insight {insight.id}", insight.path)
        insight.task, _ = origins.file(insight.project, new, cause, trusted=True)
        insight.save()
        return set_status(insight_id, InsightStatus.CONFIRMED)


def _matching(project: Project, filters: Filters) -> "ModelSelect[Insight]":
    query = Insight.select().where(Insight.project == project)
    for condition in has_words(filters.q, Insight.title, Insight.detail, Insight.suggestion):
        query = query.where(condition)
    return query.where(Insight.category == filters.category) if filters.category else query

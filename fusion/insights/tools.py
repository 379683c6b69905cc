"""The insight verbs as tools of the board."""

from functools import partial
from typing import Any

from pydantic import Field

from fusion.harness import board_tools
from fusion.harness.board_tools import Pick, in_json
from fusion.harness.tools import Tool
from fusion.insights import documents, insights, runs
from fusion.insights.schemas import Filters, InsightChanges, NewInsightRun
from fusion.tasks.tools import Call, InProject


class Numbered(Call):
    id: int = Field(ge=1)


class List(InProject, Filters):
    """List a project's insights, the newest first: what a model noticed in its memory, task history and code."""

    limit: int = Field(50, ge=1, le=200)
    after: int = Field(0, ge=0, le=2**53, description="From the page before")


class Show(Numbered):
    """Show an insight with its evidence."""


class SetStatus(Numbered, InsightChanges):
    """Confirm, dismiss, archive or reopen an insight."""


class MakeTask(Numbered):
    """Turn an insight into a task, once. Agents then build it."""


class Start(InProject, NewInsightRun):
    """Have a model look for insights. It costs money, and returns at once: follow it with insight_runs."""


class Runs(InProject):
    """List the latest runs that looked for insights, with status and cost."""


class Cancel(Numbered):
    """Cancel a run that looks for insights."""


class Retry(Numbered):
    """Go on with an insights run that has failed."""


@board_tools.offered
def for_insights(pick: Pick) -> list[Tool[Any]]:
    one, run, changing = documents.insight, documents.run, partial(in_json, changes_things=True)
    return [
        in_json("insight_list", List, partial(_list, pick)),
        in_json("insight_show", Show, lambda call: one(insights.find(call.id))),
        changing("insight_set_status", SetStatus, lambda call: one(insights.set_status(call.id, call.status))),
        changing("insight_make_task", MakeTask, lambda call: one(insights.make_task(call.id))),
        in_json("insight_runs", Runs, partial(_runs, pick)),
        changing("insight_run_start", Start, lambda call: run(runs.start(pick(call.project_id), call))),
        changing("insight_run_cancel", Cancel, lambda call: run(runs.cancel(call.id))),
        changing("insight_run_retry", Retry, lambda call: run(runs.retry(call.id))),
    ]


def _list(pick: Pick, call: List) -> object:
    found = insights.listing(pick(call.project_id), call, after=call.after, limit=call.limit + 1)
    lines = [
        {"id": row.id, "title": row.title, "status": row.status, "category": row.category, "impact": row.impact}
        for row in found[: call.limit]
    ]
    return {"insights": lines, **({"after": lines[-1]["id"]} if len(found) > call.limit else {})}


def _runs(pick: Pick, call: Runs) -> object:
    project = pick(call.project_id)
    return documents.runs(project, runs.listing(project, limit=5))

"""The planner reads the target branch. It needs no worktree and can change nothing."""

from typing import Any

from pydantic import Field

from fusion.harness import read_tools
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents
from fusion.pipeline.run import Run
from fusion.repo.files import CommitFiles
from fusion.tasks import dependencies, plans
from fusion.tasks.models import Task
from fusion.workflow.graph import FOREACH

NAMES_IN_PROMPT = 150


class Step(Arguments):
    title: Words
    details: str = ""


class ParallelStep(Step):
    after: list[int] | None = Field(None, description="The earlier steps that it needs, counted from 1. Default: all")


class SubmitPlan(Arguments):
    """Hand in the plan."""

    title: str = Field("", description="A commit subject for the task: imperative, under 60 characters")
    summary: Words
    steps: list[Step] = Field(min_length=1, max_length=100)
    file_scope: list[Words] = Field(max_length=500)
    acceptance_criteria: list[str] = Field(default_factory=list)

    def headline(self) -> str:
        return self.title or self.summary


class SubmitParallelPlan(SubmitPlan):
    """Hand in the plan. Steps that do not need each other are built at once, so give them different files."""

    steps: list[ParallelStep] = Field(min_length=1, max_length=100)  # type: ignore[assignment]


def plan(run: Run, feedback: str) -> int:
    files = CommitFiles(run.repository.git, run.target_tip)

    def facts() -> dict[str, Any]:
        needs = [Task.get_by_id(each.id) for each in dependencies.of([run.task.id])[run.task.id]]
        return {"files": read_tools.overview(files.names, NAMES_IN_PROMPT), "dependencies": needs}

    is_parallel = any(each.is_parallel and each.opener.kind == FOREACH for each in run.task.graph.regions.values())
    submitted = agents.converse(
        run,
        "planner",
        at=run.target_tip,
        tools=[*read_tools.for_commit(files), agents.ASK_USER],
        finish=Tool("submit_plan", SubmitParallelPlan if is_parallel else SubmitPlan, agents.accept),
        facts=facts,
        feedback=feedback,
    )
    with run.editing() as task:
        plans.attach(task, plans.from_data(submitted.model_dump()), submitted.title)
    return len(submitted.steps)

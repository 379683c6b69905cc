"""The steps of a foreach and the branches of a split: starting them, and bringing their work together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fusion.pipeline import workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Step
from fusion.store import events
from fusion.tasks import plans, strands
from fusion.tasks.evidence import CHECKPOINT
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Progress


def steps(run: Run) -> list[Step]:
    plan = plans.of(run.task)
    return [Step(each.title, each.details, each.after) for each in plan.steps] if plan else []


def set_steps(run: Run, found: Sequence[Step]) -> None:
    plan = plans.of(run.task) or plans.Plan(run.task.headline, ())
    with run.editing() as task:
        plans.attach(task, replace(plan, steps=tuple(plans.Step(**vars(each)) for each in found)))


def begin_step(run: Run, number: int) -> str:
    workspace.open_worktree(run)
    with run.editing() as task:
        task.step = number - 1
    return run.head


def reset_to(run: Run, commit: str) -> None:
    """The work since then stays among the checkpoints."""
    base = run.branch.base(commit)
    with run.editing() as task:
        task.head, task.base, task.start_anew, task.size = commit, base, True, {}
        events.record(CHECKPOINT, "Back at the step's start", task.project_id, task.id, commit=commit, base=base)


def start(run: Run, name: str, node: str, title: str, context: Mapping[str, Any]) -> str:
    head = workspace.open_worktree(run)
    with run.editing() as task:
        if step := context.get("step"):
            context = {**context, "step": {"start": head, **step}}
        strands.start(task, name, node, f"{task.id}: {title}", context)
    return str(run.task.context["strands"][name]["id"])


def gather(run: Run, name: str) -> bool:
    """Merge a strand's work into the task's. One that conflicts is left out, to be done again on top."""
    strand = Task.get_by_id(run.task.context["strands"][name]["id"])
    run.fetch(strand)
    head = workspace.open_worktree(run)
    if strand.head and not run.repository.is_ancestor(strand.head, head):
        if run.repository.merge(head, strand.head).conflicts:
            with run.editing() as task:
                strands.note(task, name, state=Progress.CLASHED)
            return False
        head, _ = run.branch.take_in(strand.head, strand.id)
        run.note_head(head, f"Took in {strand.id}", base=run.branch.base(head))
    with run.editing() as task:
        strands.absorb(task, name, strand)
    return True

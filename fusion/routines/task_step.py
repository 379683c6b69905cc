"""A task on the board, which carries what the run has found."""

from typing import Literal

from pydantic import Field

from fusion.inputs import Words
from fusion.routines import evidence
from fusion.routines.steps import Result, Step, StepKind, Work, register
from fusion.tasks import origins
from fusion.tasks.models import Priority
from fusion.tasks.schemas import NewTask, Title


class TaskStep(Step):
    type: Literal["task"]
    description: Words = Field(max_length=50_000, title="Description")
    title: Title = Field("", title="Title")
    priority: Priority = Field(Priority.NORMAL, title="Priority")


def run(step: TaskStep, work: Work) -> Result:
    routine = work.run.routine
    description = f"{step.description}\n\n{evidence.of(work, with_payload=True)}".strip()
    new = NewTask(description=description, title=step.title or None, priority=step.priority)
    label = f"{'a payload sent to ' * bool(work.run.payload)}the routine “{routine.name}”"
    cause = origins.Cause("routine", f"{work.run.id}.{work.row.number}", label, work.run.path)
    with work.place.attempt.transaction():
        task, _ = origins.file(routine.project, new, cause, trusted=routine.trusted or not work.run.payload)
    return Result(f"Filed {task.id}: {task.headline}", task_id=task.id)


register(StepKind("task", "File a task", TaskStep, run))

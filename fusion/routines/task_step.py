"""A task on the board, which carries what the run has found."""

from typing import Literal

from pydantic import Field

from fusion.inputs import Words
from fusion.routines import evidence
from fusion.routines.models import Trigger
from fusion.routines.steps import Result, Step, StepKind, Work, register
from fusion.tasks import origins
from fusion.tasks.models import Priority, Task
from fusion.tasks.origins import Origin
from fusion.tasks.schemas import NewTask, Title

SOURCE = "routine"
MOST_UNFINISHED = 200  # Of one step.


class TaskStep(Step):
    type: Literal["task"]
    description: Words = Field(max_length=50_000, title="Description")
    title: Title = Field("", title="Title")
    priority: Priority = Field(Priority.NORMAL, title="Priority")
    pile_up: bool = Field(False, title="On schedule, file one even if the last is unfinished")


def run(step: TaskStep, work: Work) -> Result:
    run, routine = work.run, work.run.routine
    description = f"{step.description}\n\n{evidence.of(work)}".strip()
    new = NewTask(description=description, title=step.title or None, priority=step.priority)
    way = "a payload sent to " if run.payload else "the webhook of " if run.trigger == Trigger.WEBHOOK else ""
    of_step = f"{routine.id}.{work.row.number}."
    cause = origins.Cause(SOURCE, f"{of_step}{run.id}", f"{way}the routine “{routine.name}”", run.path)
    with work.place.attempt.transaction():
        theirs = origins.unfinished(routine.project, SOURCE).select(Task.id)
        earlier = list(theirs.where(Origin.key.startswith(of_step), Origin.key != cause.key).order_by(Task.created_at))
        if earlier and run.trigger == Trigger.CRON and not step.pile_up:
            return Result(f"Filed nothing, since {earlier[-1].id} is unfinished.", task_id=earlier[-1].id)
        if len(earlier) >= MOST_UNFINISHED:
            return Result(problem=f"It has {MOST_UNFINISHED} unfinished tasks, which is the limit, and filed no more.")
        task, _ = origins.file(routine.project, new, cause, trusted=routine.trusted or not way)
    return Result(f"Filed {task.id}: {task.headline}", task_id=task.id)


register(StepKind("task", "File a task", TaskStep, run))

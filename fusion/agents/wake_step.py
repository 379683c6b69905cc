"""A routine's step that wakes an agent, with what the run has found."""

from typing import Literal

from pydantic import Field

from fusion.agents import mail
from fusion.agents.models import Trigger, find
from fusion.agents.schemas import Note
from fusion.inputs import Words
from fusion.routines import evidence
from fusion.routines.models import RoutineStep
from fusion.routines.steps import Result, Step, StepKind, Work, register
from fusion.text import one_line


class WakeStep(Step):
    type: Literal["wake"]
    agent: Words = Field(max_length=100, title="Agent's slug")
    message: Note = Field("", title="Message")


def run(step: WakeStep, work: Work) -> Result:
    """No person looks at a payload before the agent would, and an earlier step's output may repeat it."""
    routine = work.run.routine
    agent = find(step.agent, routine.project)
    text = step.message if work.run.is_untrusted else f"{step.message}\n\n{evidence.of(work)}".strip()
    with work.place.attempt.transaction():
        if not RoutineStep.get_by_id(work.row.id).launched:
            mail.prompt(agent.id, text, sender=f"the routine “{one_line(routine.name, 60)}”", trigger=Trigger.ROUTINE)
            work.store(launched=True)
    return Result(f"Woke {agent.name}.")


register(StepKind("wake", "Wake an agent", WakeStep, run))

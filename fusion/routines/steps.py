"""The kinds of step. A feature or a plugin adds one, and the form, the API, the CLI and the runner follow:

class WakeStep(Step):
    type: Literal["wake"]
    agent: Words = Field(title="Agent")

def wake(step: WakeStep, work: Work) -> Result: ...

register(StepKind("wake", "Wake an agent", WakeStep, wake))
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import Field

from fusion.errors import BadInput
from fusion.inputs import Input
from fusion.pipeline.run import ProjectRun
from fusion.routines.models import Progress, RoutineRun, RoutineStep
from fusion.text import camel, listed, one_line

USUAL_TIMEOUT = 600
LONGEST_TIMEOUT = 14_400


class Step(Input):
    """A kind's first field of its own is its main text. Each field is text, a number, a flag or an enumeration."""

    type: str
    timeout: int = Field(USUAL_TIMEOUT, ge=1, le=LONGEST_TIMEOUT, title="Time limit, seconds")
    continue_on_failure: bool = Field(False, title="Go on if it fails")
    only_after_failure: bool = Field(False, title="Only if an earlier step failed")


@dataclass(frozen=True)
class Result:
    output: str = ""
    problem: str = ""
    """A sentence, if the step has failed."""
    task_id: str | None = None


@dataclass(frozen=True)
class Work:
    """One attempt at one step."""

    place: ProjectRun
    """A `Consulting`, if the kind consults a model."""
    run: RoutineRun
    row: RoutineStep

    @property
    def earlier(self) -> list[RoutineStep]:
        return [each for each in self.run.steps() if each.status in (Progress.SUCCEEDED, Progress.FAILED)]

    def store(self, **fields: object) -> None:
        """Change the step's row, provided that this attempt still counts."""
        with self.place.attempt.transaction():
            RoutineStep.update(**fields).where(RoutineStep.id == self.row.id).execute()
            self.place.attempt.announce_progress()


Kind = TypeVar("Kind", bound=Step)


@dataclass(frozen=True)
class StepKind(Generic[Kind]):
    name: str
    label: str
    schema: type[Kind]
    run: Callable[[Kind, Work], Result]
    """After a crash it is called again. It must bear that, or store `launched` before it acts and look for it."""
    consults: bool = False
    keeps_time: bool = False
    """It holds itself to the step's timeout. Otherwise its attempt's `stop` is requested then."""

    @property
    def own_fields(self) -> list[str]:
        return [name for name in self.schema.model_fields if name not in Step.model_fields]

    @property
    def main_field(self) -> str:
        return camel(self.own_fields[0])


KINDS: dict[str, StepKind[Any]] = {}


def register(kind: StepKind[Any]) -> None:
    if not kind.own_fields:
        raise ValueError(f"The step {kind.name} needs a field of its own, to be its main text.")
    KINDS[kind.name] = kind


def kind_of(name: object) -> StepKind[Any]:
    if not (isinstance(name, str) and name in KINDS):
        raise BadInput(
            f"There is no step of the type “{one_line(str(name), 40)}”. There are {listed(list(KINDS), 20)}."
        )
    return KINDS[name]


def headline(definition: Mapping[str, Any]) -> str:
    """Empty if its kind is gone, as with a plugin that has been removed."""
    kind = KINDS.get(definition["type"])
    return one_line(str(definition.get(kind.main_field, ""))) if kind else ""

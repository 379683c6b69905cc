"""What the verbs accept, from any door."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from fusion.inputs import Input, Words
from fusion.tasks import plans
from fusion.tasks.models import Priority
from fusion.text import printable
from fusion.workflow import library

Title = Annotated[str, Field(max_length=300), AfterValidator(lambda title: " ".join(printable(title).split()))]
TaskIds = Annotated[list[Annotated[str, Field(max_length=40)]], Field(max_length=200)]
Lines = Annotated[list[Annotated[Words, Field(max_length=2000)]], Field(max_length=500)]


class NewTask(Input):
    description: Words
    title: Title | None = None
    priority: Priority = Priority.NORMAL
    dependencies: TaskIds = Field(default_factory=list)
    workflow_id: str = library.DEFAULT
    column: str | None = None


class TaskChanges(Input):
    description: Words | None = None
    title: Title | None = None
    priority: Priority | None = None
    dependencies: TaskIds | None = None


class Move(Input):
    column: str
    paused: bool | None = None


class Rewind(Input):
    commit: Annotated[str, Field(max_length=64)]


class Message(Input):
    text: Words


class OptionalMessage(Input):
    text: str = ""


class StepText(Input):
    title: Words
    details: str = ""


class PlanText(Input):
    summary: Words
    steps: Annotated[list[StepText], Field(min_length=1, max_length=100)]
    file_scope: Lines = Field(default_factory=list)
    acceptance_criteria: Lines = Field(default_factory=list)

    def as_plan(self) -> plans.Plan:
        return plans.from_data(self.model_dump())


def _fits_a_header(key: str) -> str:
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise ValueError("has a space or an unusual character in it. Copy it again")
    return key


class NewProject(Input):
    path: Annotated[Words, Field(max_length=4096)]
    target_branch: str | None = None


class Credentials(Input):
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[str, Field(max_length=2000)] = ""
    key: Annotated[str, Field(max_length=4000), AfterValidator(_fits_a_header)] = ""

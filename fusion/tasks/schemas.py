"""What the verbs accept, from any door."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from fusion.harness import providers
from fusion.inputs import Input, Words
from fusion.store.settings import Thinking
from fusion.store.shapes import Pin
from fusion.tasks import plans
from fusion.tasks.models import Priority
from fusion.text import printable
from fusion.workflow import answers
from fusion.workflow.graph import Role


def _is_a_model(name: str) -> str:
    if name := name.strip():
        providers.check(name)
    return name


def _is_a_race(models: list[str]) -> list[str]:
    if len(models) == 1 or not all(models):
        raise ValueError("needs two models or more")
    return models


Title = Annotated[str, Field(max_length=300), AfterValidator(lambda title: " ".join(printable(title).split()))]
TaskIds = Annotated[list[Annotated[str, Field(max_length=40)]], Field(max_length=200)]
Lines = Annotated[list[Annotated[Words, Field(max_length=2000)]], Field(max_length=500)]
Groups = Annotated[list[str], Field(max_length=20)]
Fields = Annotated[dict[str, answers.Value | None], Field(max_length=30)]

ModelName = Annotated[str, Field(max_length=300), AfterValidator(_is_a_model)]
Race = Annotated[list[ModelName], Field(max_length=8), AfterValidator(_is_a_race)]


class Choices(Input):
    """A task's own models and thinking levels. An empty string takes a choice back."""

    model: ModelName | None = None
    thinking: Thinking | None = None
    planner_model: ModelName | None = None
    planner_thinking: Thinking | None = None
    executor_model: ModelName | None = None
    executor_thinking: Thinking | None = None
    reviewer_model: ModelName | None = None
    reviewer_thinking: Thinking | None = None
    conflict_fixer_model: ModelName | None = None
    conflict_fixer_thinking: Thinking | None = None
    summariser_model: ModelName | None = None
    summariser_thinking: Thinking | None = None

    def over(self, before: Mapping[str, str]) -> dict[str, str]:
        given = self.model_dump(by_alias=True, exclude_none=True, include=set(Choices.model_fields))
        return {key: value for key, value in {**before, **given}.items() if value}


class Within(Input):
    """A task's workflow, and what it chooses there."""

    workflow_id: Annotated[str | None, Field(max_length=500, description="Default: the project's `workflow`")] = None
    groups: Annotated[Groups | None, Field(description="The workflow's optional parts. Default: its usual ones")] = None
    fast: Annotated[bool, Field(description="Skip optional checks")] = False
    fields: Fields = Field(default_factory=dict, description="Values for the workflow's own fields")

    @property
    def within(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, include=set(Within.model_fields))


class NewTask(Within, Choices):
    description: Words
    title: Title | None = None
    priority: Priority = Priority.NORMAL
    dependencies: TaskIds = Field(default_factory=list)
    column: str | None = None
    race: Race = Field(default_factory=list)
    pin: Annotated[Pin, Field(description="In a cluster, a name or labels that a node must have to work on it")] = ""


class TaskChanges(Choices):
    description: Words | None = None
    title: Title | None = None
    priority: Priority | None = None
    dependencies: TaskIds | None = None
    race: Race | None = None
    pin: Pin | None = None
    workflow_id: Annotated[str | None, Field(max_length=500, description="Only until work has begun")] = None
    groups: Groups | None = None
    fast: bool | None = None
    fields: Fields | None = None


class Move(Input):
    column: str
    role: Annotated[Role | None, Field(description="Give it if `column` is one of another workflow")] = None
    paused: bool | None = None


class Choice(Input):
    attempt: Annotated[str, Field(max_length=40)]


class SentEvent(Input):
    name: Annotated[str, Field(max_length=40)]
    value: Annotated[str, Field(max_length=4000)] = ""


class Rewind(Input):
    commit: Annotated[str, Field(max_length=64)]


class Message(Input):
    text: Words


class OptionalMessage(Input):
    text: str = ""


class Feedback(Input):
    feedback: Words


class BaseRevision(Input):
    base_revision: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """The revision that the writer last read. 0: the document is new."""


class DocumentText(BaseRevision):
    text: Words


class Restoration(BaseRevision):
    revision: Annotated[int, Field(ge=1, lt=2**31)]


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


class NewMember(Input):
    path: Annotated[Words, Field(max_length=4096, description="Absolute, or relative to the workspace")]
    target_branch: str | None = None


class Credentials(Input):
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[str, Field(max_length=2000)] = ""
    key: Annotated[str, Field(max_length=4000), AfterValidator(_fits_a_header)] = ""

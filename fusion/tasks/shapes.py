"""The shapes of the JSON documents about tasks and projects. The OpenAPI document names them as they are named here."""

import re
from functools import cache
from typing import Any, Literal, TypeVar, cast

from typing_extensions import TypedDict

from fusion.harness.transcript import Said
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Ending, Priority
from fusion.tasks.standing import Action, Status

Shape = TypeVar("Shape")


def fill(shape: type[Shape], source: object, **given: Any) -> Shape:
    """Each required field that is not given is the source's attribute of that name, in snake case."""
    fields = {key: given[key] if key in given else getattr(source, name) for key, name in _attributes(cast(Any, shape))}
    return cast(Shape, fields | given)


@cache
def _attributes(shape: Any) -> list[tuple[str, str]]:
    required = (key for key in shape.__annotations__ if key in shape.__required_keys__)
    return [(key, re.sub("(?=[A-Z])", "_", key).lower()) for key in required]


class _Choices(TypedDict, total=False):
    model: str
    thinking: str
    plannerModel: str
    plannerThinking: str
    executorModel: str
    executorThinking: str
    reviewerModel: str
    reviewerThinking: str
    conflictFixerModel: str
    conflictFixerThinking: str
    summariserModel: str
    summariserThinking: str


class RepositoryCommit(TypedDict):
    """What a task of a workspace lands in one repository. `commit` is null while that waits."""

    repository: str
    branch: str
    commit: str | None


class ListedTask(_Choices):
    """A task without its plan and usage. Its own models and thinking levels appear only if it has any."""

    id: str
    projectId: int
    title: str
    description: str
    priority: Priority
    column: str
    outcome: Ending | None
    commit: str | None
    commits: list[RepositoryCommit]
    status: Status
    reason: str
    dependencies: list[str]
    actions: list[Action]
    flags: list[str]
    children: list[str]
    race: list[str]
    enteredFor: str | None
    assignee: str
    pin: str
    workflowId: str
    groups: list[str]
    fast: bool
    fields: dict[str, str | float | bool]
    node: str
    createdAt: str
    updatedAt: str


class Step(TypedDict):
    title: str
    details: str


class Plan(TypedDict):
    summary: str
    steps: list[Step]
    fileScope: list[str]
    acceptanceCriteria: list[str]


class Usage(TypedDict):
    """The cost is in dollars, or null if no call's price is known."""

    calls: int
    unpricedCalls: int
    inputTokens: int
    outputTokens: int
    cacheReadTokens: int
    cost: float | None


class Task(ListedTask):
    refines: str | None
    refinedBy: list[str]
    plan: Plan | None
    usage: Usage


class _Dated(TypedDict):
    id: int
    at: str


class Review(_Dated):
    """A review of the plan has no commit."""

    verdict: str
    notes: str
    commit: str | None
    byRepository: dict[str, str]


class Check(_Dated):
    """A command that the engine itself ran."""

    purpose: Purpose
    command: str
    passed: bool
    ending: str
    seconds: float
    tree: str
    clean: bool
    togetherWith: list[str]
    output: str


class Entry(_Dated):
    """A line of an agent's transcript."""

    role: str
    kind: Said
    title: str
    text: str


class Event(_Dated):
    kind: str
    text: str
    data: dict[str, Any]


class Attempt(TypedDict):
    """One model's try in a race. It is a task of its own."""

    id: str
    model: str
    result: Literal["running", "passed", "eliminated"]
    rank: int | None
    isChosen: bool
    usage: Usage


class Checkpoint(TypedDict):
    commit: str
    at: str
    label: str


class Member(TypedDict):
    """A repository of a workspace. Its path is relative to the project's."""

    path: str
    targetBranch: str


class Project(TypedDict):
    """Only a workspace has `repositories`."""

    id: int
    name: str
    path: str
    pushProblem: str
    isShared: bool
    targetBranch: str
    repositories: list[Member]


class Provider(TypedDict):
    """Never its key."""

    id: str
    name: str
    url: str
    keySource: str | None
    protocol: str
    custom: bool

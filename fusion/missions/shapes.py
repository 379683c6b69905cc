"""The shapes of the JSON documents about missions."""

from typing_extensions import TypedDict

from fusion.missions.models import Level, Purpose, Verdict
from fusion.missions.progress import Remedy, State
from fusion.missions.trees import MissionStatus


class Spending(TypedDict):
    """The cost is in dollars, or null if no call's price is known."""

    cost: float | None
    tokens: int
    unpricedCalls: int


class Assertion(TypedDict):
    """It has no verdict until it has been validated as it is worded now, on the work that has landed by now."""

    text: str
    verdict: Verdict | None
    validation: str | None


class Evidence(TypedDict):
    """A file and its line, or a command that the engine ran."""

    quote: str
    file: str | None
    line: int | None
    command: str | None
    ending: str | None
    output: str | None


class Finding(Assertion):
    commit: str | None
    notes: str
    evidence: list[Evidence]


class PartsTask(TypedDict):
    id: str
    purpose: Purpose


class Feature(TypedDict):
    id: int
    level: Level
    title: str
    description: str
    acceptanceCriteria: list[str]
    state: State
    reason: str
    assertions: list[Assertion]
    tasks: list[PartsTask]
    spending: Spending


class Slice(Feature):
    features: list[Feature]


class Milestone(Feature):
    slices: list[Slice]


class MissionPart(Feature):
    missionId: int
    parentId: int | None
    children: list[int]
    findings: list[Finding]


class Obstacle(TypedDict):
    """With a `taskId`, it is that card which waits, and the task's verbs apply."""

    partId: int | None
    taskId: str | None
    reason: str
    actions: list[Remedy]


class ListedMission(TypedDict):
    id: int
    projectId: int
    title: str
    status: MissionStatus
    next: str
    features: int
    featuresComplete: int
    autopilot: bool
    budgetDollars: float
    budgetTokens: int
    workflowId: str
    spending: Spending
    createdAt: str


class Mission(ListedMission):
    description: str
    obstacles: list[Obstacle]
    milestones: list[Milestone]

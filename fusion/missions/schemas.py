"""What the verbs accept, from any door."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from fusion.inputs import Input
from fusion.missions.models import USUAL_DOLLARS, USUAL_TOKENS
from fusion.text import printable

MOST_PARTS = 2000
MOST_ASSERTIONS = 50

_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")


def tidy(text: str) -> str:
    return " ".join(printable(text).replace("\ufeff", "").split())


def _named(title: str) -> str:
    if not (title := tidy(title)):
        raise ValueError("must not be empty")
    return title


def _lines(given: Any) -> Any:
    """As people type them: one on each line, perhaps as a Markdown list."""
    return [_LIST_MARK.sub("", tidy(line)) for line in given.splitlines()] if isinstance(given, str) else given


def _distinct(criteria: list[str]) -> list[str]:
    kept = list(dict.fromkeys(filter(None, map(tidy, criteria))))
    if len(kept) > MOST_ASSERTIONS:
        raise ValueError(f"has more than {MOST_ASSERTIONS}. Split the part in two")
    return kept


Name = Annotated[str, Field(max_length=200), AfterValidator(_named)]
Prose = Annotated[str, Field(max_length=20_000), AfterValidator(lambda text: printable(text).strip())]
Criteria = Annotated[
    list[Annotated[str, Field(max_length=1000)]],
    Field(max_length=10 * MOST_ASSERTIONS),
    AfterValidator(_distinct),
    BeforeValidator(_lines),
]
Number = Annotated[int, Field(ge=1, le=2**31 - 1)]
Position = Annotated[int, Field(ge=0, le=2**31 - 1, description="Among its siblings, counted from 0")]
Dollars = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Tokens = Annotated[int, Field(ge=0, le=10**12)]
WorkflowId = Annotated[str, Field(max_length=200, description="For its features and fixes. Default: the project's")]


class FeatureOutline(Input):
    title: Name
    description: Prose = ""
    acceptance_criteria: Criteria = Field(default_factory=list, description="Each becomes an assertion")


class SliceOutline(FeatureOutline):
    features: list[FeatureOutline] = Field(default_factory=list, max_length=MOST_PARTS)


class MilestoneOutline(FeatureOutline):
    slices: list[SliceOutline] = Field(default_factory=list, max_length=MOST_PARTS)


class Outline(Input):
    title: Name
    description: Prose = ""
    milestones: list[MilestoneOutline] = Field(default_factory=list, max_length=MOST_PARTS)


class NewMission(Outline):
    autopilot: bool = True
    budget_dollars: Dollars = USUAL_DOLLARS
    budget_tokens: Tokens = USUAL_TOKENS
    workflow_id: WorkflowId = ""
    start: Annotated[bool, Field(description="Start it at once")] = False


class MissionChanges(Input):
    title: Name | None = None
    description: Prose | None = None
    autopilot: bool | None = None
    budget_dollars: Dollars | None = None
    budget_tokens: Tokens | None = None
    workflow_id: WorkflowId | None = None


class NewPart(FeatureOutline):
    """With no parent it is a milestone. In a milestone it is a slice, and in a slice a feature."""

    parent_id: Number | None = None
    position: Position | None = None


class PartChanges(Input):
    title: Name | None = None
    description: Prose | None = None
    acceptance_criteria: Criteria | None = None
    parent_id: Number | None = None
    position: Position | None = None


class Acceptance(Input):
    assertion: Annotated[str, Field(max_length=1000, description="Its words. Default: all that have not passed")] = ""

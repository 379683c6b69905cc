"""What the verbs accept, from any door."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fusion.agents.models import Period
from fusion.agents.policy import Act, Rule
from fusion.inputs import Input, Words
from fusion.tasks.schemas import ModelName
from fusion.text import printable

LONGEST_MAIL = 20_000


def _flat(text: str) -> str:
    return " ".join(printable(text).split())


Line = Annotated[str, Field(max_length=100), AfterValidator(_flat)]
Name = Annotated[Line, Field(min_length=1)]
Prose = Annotated[str, Field(max_length=100_000), AfterValidator(lambda text: printable(text).strip())]
AgentRef = Annotated[int | Annotated[str, Field(max_length=100)], Field(description="An agent's id or slug")]
Letter = Annotated[Words, Field(max_length=LONGEST_MAIL)]
Note = Annotated[str, Field(max_length=LONGEST_MAIL // 2), AfterValidator(str.strip)]
RowId = Annotated[int, Field(ge=1, lt=2**53)]


class AgentChanges(Input):
    """An empty `manager`, `model` or `schedule` takes it away. `permissions` changes only the kinds that it names."""

    name: Name | None = None
    role: Name | None = None
    title: Line | None = None
    icon: Annotated[str, Field(max_length=16), AfterValidator(_flat)] | None = None
    manager: AgentRef | None = None
    soul: Prose | None = None
    instructions: Prose | None = None
    skills: Annotated[list[Name], Field(max_length=200)] | None = None
    model: ModelName | None = None
    schedule: Annotated[str, Field(max_length=200), AfterValidator(_flat)] | None = None
    budget_dollars: Annotated[float, Field(ge=0, le=1e9)] | None = None
    budget_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    budget_period: Period | None = None
    permissions: dict[Act, Rule] | None = None


class NewAgent(AgentChanges):
    """It needs a `name`, or a `preset`, which fills in whatever is left out. The `slug` is made from the name."""

    preset: Line = ""
    slug: Line = ""
    paused: bool = False


class Wake(Input):
    text: Note = ""


class NewMail(Input):
    """It needs `to`, or `replyTo`, which is the id of any mail of the thread."""

    text: Letter
    to: AgentRef | None = None
    reply_to: RowId | None = None


class Assign(Input):
    """A null `agentId` takes the task from its agent."""

    agent_id: AgentRef | None
    note: Note = ""


class Checkout(Input):
    agent_id: AgentRef


class Release(Input):
    """With `force`, whoever holds it."""

    agent_id: AgentRef | None = None
    force: bool = False


class Decision(Input):
    note: Note = ""


class AgentMemoryText(Input):
    """With the `version` that was read, it refuses to replace any other."""

    content: str
    version: str | None = None

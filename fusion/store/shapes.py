"""The shapes of the settings that hold objects. Their keys are camelCase, as a user writes them."""

from typing import Annotated, Literal, NotRequired, TypeVar

from annotated_types import Len, MaxLen, Predicate
from typing_extensions import TypedDict


def _has_only_letters_digits_and_dashes(name: str) -> bool:
    return name.isascii() and name.replace("-", "").replace("_", "").isalnum()


def _has_no_nul(text: str) -> bool:
    return "\0" not in text


Shape = TypeVar("Shape")
Line = Annotated[str, MaxLen(10_000), Predicate(_has_no_nul)]
Prose = Annotated[str, MaxLen(100_000), Predicate(_has_no_nul)]
Name = Annotated[str, Len(1, 40), Predicate(_has_only_letters_digits_and_dashes)]
Named = Annotated[dict[Name, Shape], MaxLen(100)]
Command = Annotated[list[Line], Len(1, 100)]


class AcpAgent(TypedDict, closed=True):
    command: Command
    env: NotRequired[dict[Name, Line]]
    loginPaths: NotRequired[list[Line]]
    mode: NotRequired[Line]


class CustomProvider(TypedDict, closed=True):
    protocol: Literal["openai-compatible", "openai", "anthropic", "google", "ollama"]
    url: Line


class McpServer(TypedDict, total=False, closed=True):
    command: Command
    env: dict[Name, Line]
    network: bool
    url: Line
    headers: dict[Name, Line]
    agents: list[Literal["planner", "executor", "reviewer"]]

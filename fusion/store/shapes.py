"""The shapes of the settings that hold objects. Their keys are camelCase, as a user writes them."""

import re
from typing import Annotated, Literal, NotRequired, TypeVar

from annotated_types import Interval, Len, MaxLen, Predicate
from typing_extensions import TypedDict

from fusion.cron import Cron


def _has_only_letters_digits_and_dashes(name: str) -> bool:
    return name.isascii() and name.replace("-", "").replace("_", "").isalnum()


def _has_only_names_and_labels_in_small_letters(text: str) -> bool:
    return bool(re.fullmatch("[a-z0-9._ -]*", text))


def _has_no_nul(text: str) -> bool:
    return "\0" not in text


def _is_cron(text: str) -> bool:
    """The error that this raises says more than a predicate's name could."""
    if text:
        Cron(text).check()
    return True


Shape = TypeVar("Shape")
Line = Annotated[str, MaxLen(10_000), Predicate(_has_no_nul)]
Prose = Annotated[str, MaxLen(100_000), Predicate(_has_no_nul)]
CronText = Annotated[str, Predicate(_is_cron)]
Name = Annotated[str, Len(1, 40), Predicate(_has_only_letters_digits_and_dashes)]
Pin = Annotated[str, MaxLen(200), Predicate(_has_only_names_and_labels_in_small_letters)]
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


AgentName = Literal["planner", "executor", "reviewer"]
Variables = dict[Annotated[str, Len(1, 200), Predicate(_has_only_letters_digits_and_dashes)], Line]


class _McpServer(TypedDict, total=False, closed=True):
    command: Command
    env: Variables
    network: bool
    url: Line
    headers: Variables
    agents: list[AgentName]
    timeout: Annotated[int, Interval(ge=1, le=3600)]


def _has_either_a_command_or_a_url(server: _McpServer) -> bool:
    return ("command" in server) != ("url" in server)


McpServer = Annotated[_McpServer, Predicate(_has_either_a_command_or_a_url)]

"""Decorators that say what a plugin's function is for. They leave the function as it is, so a test can call it."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from fusion.workflow.kinds import Options

Function = TypeVar("Function", bound=Callable[..., Any])
ATTRIBUTE = "fusion_marks"


@dataclass(frozen=True)
class Mark:
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__.lower().replace("_", "-")

    @property
    def given(self) -> Sequence[str]:
        """The arguments that its function can take."""
        return ("ctx",)


@dataclass(frozen=True)
class Route(Mark):
    method: str
    path: str
    seconds: float

    @property
    def given(self) -> Sequence[str]:
        return ("ctx", "request", *re.findall(r"(\w+)>", self.path))


@dataclass(frozen=True)
class Tool(Mark):
    read_only: bool
    seconds: float

    @property
    def given(self) -> Sequence[str]:
        return list(inspect.signature(self.function).parameters)


@dataclass(frozen=True)
class Node(Mark):
    options: type[Options]
    outcomes: Sequence[str]
    seconds: float

    @property
    def given(self) -> Sequence[str]:
        return ("ctx", "step")


@dataclass(frozen=True)
class Job(Mark):
    cron: str
    seconds: float


@dataclass(frozen=True)
class Provider(Mark):
    label: str
    private: bool

    @property
    def given(self) -> Sequence[str]:
        return ("ctx", "search")


@dataclass(frozen=True)
class Backend(Mark):
    writable: bool


def route(method: str, path: str, *, seconds: float = 30) -> Callable[[Function], Function]:
    """Answers /api/plugins/ID`path`. It may take `ctx`, `request` and the path's `<variables>`."""
    return _marking(Route, method.upper(), path, seconds)


def tool(*bare: object, read_only: bool = False, seconds: float = 60) -> Callable[[Function], Function]:
    """Agents see its docstring and its annotated arguments, but for `ctx` and `task`.

    One that is `read_only` goes to planners and reviewers too, and may be called again after a crash.
    """
    return _marking(Tool, *bare, read_only, seconds)


def node(
    options: type[Options] = Options, *, outcomes: Sequence[str] = (), seconds: float = 600
) -> Callable[[Function], Function]:
    """A kind of node for workflows. It may take `ctx` and `step`, and runs again if it was cut short."""
    return _marking(Node, options, outcomes, seconds)


def job(cron: str, *, seconds: float = 300) -> Callable[[Function], Function]:
    """Runs at these times, in the server's zone. It may take `ctx`."""
    return _marking(Job, cron, seconds)


def research_provider(label: str, *, private: bool = False) -> Callable[[Function], Function]:
    """It may take `ctx` and `search`, and returns hits. One that is `private` sends its queries nowhere."""
    return _marking(Provider, label, private)


def memory_backend(*bare: object, writable: bool = True) -> Callable[[Function], Function]:
    """It may take `ctx`, and returns an object with the methods of `MemoryBackend`."""
    return _marking(Backend, *bare, writable)


def _marking(kind: Callable[..., Mark], *fields: object) -> Callable[[Function], Function]:
    if any(map(inspect.isfunction, fields)):
        raise TypeError("This decorator needs brackets, as in @sdk.tool() or @sdk.job('0 9 * * *')")

    def mark(function: Function) -> Function:
        setattr(function, ATTRIBUTE, [*getattr(function, ATTRIBUTE, ()), kind(function, *fields)])
        return function

    return mark

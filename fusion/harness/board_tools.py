"""The tools that act on the board. A feature offers its own here, and MCP clients then get them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from fusion.harness.tools import A, Tool
from fusion.store.projects import Project

Pick = Callable[[str | int | None], Project]
"""The project that a call names, or else the caller's own."""
Source = Callable[[Pick], Sequence[Tool[Any]]]

_sources: list[Source] = []


def offered(source: Source) -> Source:
    _sources.append(source)
    return source


def every(pick: Pick) -> list[Tool[Any]]:
    return [tool for source in _sources for tool in source(pick)]


def in_json(name: str, arguments: type[A], answer: Callable[[A], object], changes_things: bool = False) -> Tool[A]:
    return Tool(name, arguments, lambda call: json.dumps(answer(call), ensure_ascii=False), changes_things)

"""What a project adds to its agents: skills, and the tools of its MCP servers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fusion.harness.tools import Tool
from fusion.pipeline.run import Run


@dataclass(frozen=True)
class Extras:
    instructions: str = ""
    tools: Sequence[Tool[Any]] = ()


@contextmanager
def for_agent(run: Run, role: str, lane: str) -> Iterator[Extras]:
    yield Extras()

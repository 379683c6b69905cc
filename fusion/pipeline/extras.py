"""What a project adds to its agents: skills, the tools of its MCP servers, and whatever features offer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from fusion.harness.brief import Brief
from fusion.harness.skills import catalog
from fusion.harness.tools import A, Tool
from fusion.harness.transcript import Entry, Said, Transcript
from fusion.pipeline.run import ProjectRun, Run


@dataclass(frozen=True)
class Extras:
    instructions: str = ""
    tools: Sequence[Tool[Any]] = ()
    reminders: Sequence[Callable[[], str]] = ()
    """For the end of a new conversation's first prompt. Instructions that changed would spoil the provider's cache."""
    limits: Sequence[Callable[[Brief[Any]], Brief[Any]]] = ()
    """Each is given the whole brief, with every tool in it, and returns the one to use."""

    def added_to(self, brief: Brief[A]) -> Brief[A]:
        whole = replace(
            brief,
            instructions=_joined(brief.instructions, self.instructions),
            opening=lambda: _joined(brief.opening(), *(reminder() for reminder in self.reminders)),
            tools=[*brief.tools, *self.tools],
        )
        return reduce(lambda limited, limit: limit(limited), self.limits, whole)


SOURCES: list[Callable[[ProjectRun, str], Extras]] = []
"""Each is given the run, which is a `Run` for a task's agent, and the agent's role."""


@contextmanager
def for_agent(run: ProjectRun, role: str, lane: str) -> Iterator[Extras]:
    agent, transcript = "executor" if lane == "conflict_fixer" else lane, Transcript(run.attempt, role)
    skills, offered = _skills(run, agent, transcript), [source(run, role) for source in SOURCES]
    with _servers(run, agent, transcript) as servers:
        every = [skills, *offered, servers]
        yield Extras(
            _joined(*(each.instructions for each in every)),
            [tool for each in every for tool in each.tools],
            [reminder for each in every for reminder in each.reminders],
            [limit for each in every for limit in each.limits],
        )


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _skills(run: ProjectRun, agent: str, transcript: Transcript) -> Extras:
    found = catalog.at(run.repository, run.target_tip, run.settings)
    for warning in found.warnings:  # Once for a task, and not once for each of its agents.
        if not Entry.select().where(Entry.subject == run.attempt.job.subject, Entry.text == warning).exists():
            transcript.add(Said.NOTE, warning, "Warning")
    if not (skills := found.for_agent(agent)):
        return Extras()
    from fusion.harness.skills import loading

    return Extras(loading.instructions(skills), [loading.tool(skills)])


@contextmanager
def _servers(run: ProjectRun, agent: str, transcript: Transcript) -> Iterator[Extras]:
    """A child gets none: it may have been promised to only read, and its parent's are still running."""
    every = run.settings.mcp_servers
    wanted = {name: server for name, server in every.items() if agent in server.get("agents", ["executor"])}
    if not wanted or transcript.role == "child":
        yield Extras()
        return
    from fusion.harness.mcp_client import offer
    from fusion.pipeline import mcp_servers

    worktree = run.branch.worktree.path if agent == "executor" and isinstance(run, Run) else None
    with mcp_servers.connected(run, wanted, worktree, lambda text: transcript.add(Said.NOTE, text, "Warning")) as ready:
        yield Extras(*offer.of(ready))

"""What a project adds to its agents: skills, and the tools of its MCP servers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fusion.harness.skills import catalog
from fusion.harness.tools import Tool
from fusion.harness.transcript import Entry, Said, Transcript
from fusion.pipeline.run import ProjectRun, Run


@dataclass(frozen=True)
class Extras:
    instructions: str = ""
    tools: Sequence[Tool[Any]] = ()


@contextmanager
def for_agent(run: ProjectRun, role: str, lane: str) -> Iterator[Extras]:
    agent, transcript = "executor" if lane == "conflict_fixer" else lane, Transcript(run.attempt, role)
    skills = _skills(run, agent, transcript)
    with _servers(run, agent, transcript) as servers:
        yield Extras(f"{skills.instructions}\n\n{servers.instructions}".strip(), [*skills.tools, *servers.tools])


def _skills(run: ProjectRun, agent: str, transcript: Transcript) -> Extras:
    found = catalog.at(run.repository.git.folder, run.target_tip, run.settings)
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

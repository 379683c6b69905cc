"""An agent's own memory: one Markdown file in the data folder, which no other agent is shown."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from fusion.agents.models import Agent
from fusion.errors import BadInput, FusionError
from fusion.harness import prompts
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.memory import names, passages, recall
from fusion.memory.backends.protocol import Root
from fusion.memory.memory import Memory
from fusion.store.home import home
from fusion.text import clipped

IN_PROMPT = 6_000


class Remember(Arguments):
    """Add a lasting fact to your own memory, for your later heartbeats and tasks."""

    text: Words = Field(max_length=1_000)

    def body(self) -> str:
        return self.text


class Recall(Arguments):
    """Search your own memory."""

    query: str = Field(max_length=200)

    def headline(self) -> str:
        return self.query


def of(agent: Agent) -> Memory:
    inside = Path("agents", str(agent.id))
    return Memory(Root(agent.subject, home(), inside, home() / inside / "index"), "file", agent.project_id)


def save(agent: Agent, text: str, version: str | None = None) -> None:
    of(agent).save(names.LONG_TERM, text, version)


def reminder(agent: Agent) -> str:
    """Trouble with the memory never stops an agent."""
    try:
        text = of(agent).read().strip()
    except FusionError:
        return ""
    return text and prompts.render("agent_memory", notes=clipped(text, IN_PROMPT))


def tools(agent: Agent, *, writes: bool) -> list[Tool[Any]]:
    found: list[Tool[Any]] = [Tool("recall", Recall, partial(_use, agent))]
    return [*found, Tool("remember", Remember, partial(_use, agent))] if writes else found


def _use(agent: Agent, call: Remember | Recall) -> str:
    try:
        if isinstance(call, Recall):
            return recall.fitted(of(agent).search(call.query), IN_PROMPT) or "No note has any of these words."
        of(agent).change(names.LONG_TERM, lambda now: passages.with_items(now, "## Notes", [call.text]), "a note")
    except FusionError as error:
        raise BadInput(str(error)) from None
    return "Remembered."

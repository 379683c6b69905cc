"""What agents and MCP clients get of a project's memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput, FusionError
from fusion.harness import board_tools, prompts
from fusion.harness.board_tools import Pick
from fusion.harness.tools import A, Arguments, Tool
from fusion.harness.transcript import Said, Transcript
from fusion.inputs import Words
from fusion.memory import memory, names, notes, recall
from fusion.memory.chores import CHORES
from fusion.memory.memory import Memory
from fusion.pipeline import extras
from fusion.pipeline.consulting import Consulting
from fusion.pipeline.extras import Extras
from fusion.pipeline.run import ProjectRun, Run
from fusion.tasks import writings
from fusion.tasks.tools import InProject

LONGEST_REPLY = 6_000
MOST_CONSIDERED = 20

_WITHOUT_MEMORY = {"judge", "child", *(each.role for each in CHORES.values())}


class Search(Arguments):
    """Search the project's notes from earlier work."""

    query: str

    def headline(self) -> str:
        return self.query


class Read(Arguments):
    """Read a file of those notes."""

    file: str = names.LONG_TERM
    offset: int = Field(0, ge=0)

    def headline(self) -> str:
        return self.file


class Append(Arguments):
    """Leave later tasks a lasting fact that the code does not show. Rarely needed."""

    text: Words = Field(max_length=notes.LONGEST)

    def body(self) -> str:
        return self.text


def for_agent(run: ProjectRun, role: str) -> Extras:
    """Trouble with the memory never stops an agent."""
    if not run.settings.memory_enabled or role in _WITHOUT_MEMORY:
        return Extras()
    tools: list[Tool[Any]] = []
    if role == "executor" and isinstance(run, Run) and notes.are_taken(run.project, run.settings):
        tools.append(Tool("memory_append", Append, partial(_append, run, role)))
    try:
        found = memory.of(run.project, run.settings)
        if not names.recalled(found.files()):
            return Extras(tools=tools)
    except FusionError:
        return Extras()
    tools.append(Tool("memory_search", Search, _gently(partial(_search, found))))
    if "reviewer" not in role:
        tools.append(Tool("memory_read", Read, _gently(partial(_read, found))))
    return Extras(tools=tools, reminders=[partial(_reminder, run, role, found)])


def _reminder(run: ProjectRun, role: str, found: Memory) -> str:
    """A task is not reminded of its own notes: its agents have had them as feedback, or are to judge afresh."""
    if isinstance(run, Run):
        topic, own = (
            f"{run.task.title} {' '.join(run.task.scope[:5])} {run.task.description}",
            f"- {run.task.owner_id} (",
        )
    else:
        topic, own = run.prompt() if isinstance(run, Consulting) else "", "\0"
    try:
        relevant = recall.fitted(each for each in found.about(topic, MOST_CONSIDERED) if not each.text.startswith(own))
    except FusionError as error:
        Transcript(run.attempt, role).add(Said.NOTE, str(error), "Warning")
        return ""
    return relevant and _as_notes(relevant)


def _search(found: Memory, call: Search) -> str:
    relevant = recall.fitted(found.search(call.query), LONGEST_REPLY)
    return _as_notes(relevant) if relevant else "No note has any of these words."


def _read(found: Memory, call: Read) -> str:
    if text := found.read(call.file):
        return _as_notes(recall.inert(writings.excerpt(text, call.offset, LONGEST_REPLY)))
    return f"{call.file} is empty. Files with notes: {', '.join(names.recalled(found.files())[:20]) or 'none'}."


def _append(run: Run, role: str, call: Append) -> str:
    with run.attempt.transaction():
        notes.take(run.task, f"its {role}'s note", call.text, role=role)
    return "Noted."


def _as_notes(text: str) -> str:
    return prompts.render("memory_notes", notes=text)


def _gently(use: Callable[[A], str]) -> Callable[[A], str]:
    def run(call: A) -> str:
        try:
            return use(call)
        except FusionError as error:
            raise BadInput(str(error)) from None

    return run


class SearchProject(InProject, Search):
    """Search a project's memory: its conventions, daily notes, and lessons from earlier tasks."""


class ReadProject(InProject, Read):
    """Read a file of a project's memory."""


class AppendToProject(InProject, Append):
    """Add a line to today's notes in a project's memory. Agents of related tasks are shown it."""


@board_tools.offered
def for_clients(pick: Pick) -> list[Tool[Any]]:
    def append(call: AppendToProject) -> str:
        return f"Noted in {memory.of(pick(call.project_id)).note(f'From an MCP client: {call.text}')}."

    return [
        Tool("memory_search", SearchProject, lambda call: _search(memory.of(pick(call.project_id)), call)),
        Tool("memory_read", ReadProject, lambda call: _read(memory.of(pick(call.project_id)), call)),
        Tool("memory_append", AppendToProject, append, changes_things=True),
    ]


extras.SOURCES.append(for_agent)

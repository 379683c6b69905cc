"""A memory as the API, the CLI and the page show it."""

from typing_extensions import TypedDict

from fusion.memory import chores
from fusion.memory.memory import Memory, version_of
from fusion.memory.models import MemoryVersion
from fusion.memory.passages import Passage
from fusion.tasks.documents import timestamp, timestamp_if


class MemoryFile(TypedDict):
    """`version` names this content. Send it with a change, which is then refused if the file has changed since."""

    file: str
    content: str
    version: str
    backend: str
    writable: bool


class MemoryPassage(TypedDict):
    file: str
    line: int
    heading: str
    text: str


class EarlierVersion(TypedDict):
    id: int
    file: str
    replacedAt: str
    replacedBy: str
    size: int


class EarlierContent(EarlierVersion):
    content: str


class MemoryJob(TypedDict):
    """`status` is idle, queued, running or failed. `outcome` and `doneAt` are of the last run that ended well."""

    name: str
    status: str
    reason: str
    schedule: str
    dueAt: str | None
    doneAt: str | None
    outcome: str


def file(memory: Memory, name: str) -> MemoryFile:
    text, writable = memory.read(name), memory.backend.writable
    return MemoryFile(file=name, content=text, version=version_of(text), backend=memory.backend_name, writable=writable)


def passage(found: Passage) -> MemoryPassage:
    return MemoryPassage(file=found.file, line=found.line, heading=found.heading, text=found.text)


def version(row: MemoryVersion) -> EarlierVersion:
    return EarlierVersion(
        id=row.id, file=row.file, replacedAt=timestamp(row.at), replacedBy=row.replaced_by, size=row.size
    )


def earlier_content(row: MemoryVersion) -> EarlierContent:
    return {**version(row), "content": row.text}


def job(state: chores.State) -> MemoryJob:
    return MemoryJob(
        name=state.chore.name,
        status=state.standing.status if state.standing else "idle",
        reason=state.standing.reason if state.standing else "",
        schedule=state.cron.expression if state.cron else "",
        dueAt=timestamp_if(state.due_at),
        doneAt=timestamp_if(state.done_at),
        outcome=state.outcome,
    )

"""Terminals and previews as JSON."""

from typing_extensions import TypedDict

from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.workbench import previews, terminals
from fusion.workbench.dev_servers import State
from fusion.workbench.residents import Resident


class _Resident(TypedDict):
    id: str
    projectId: int
    task: str | None
    sandboxed: bool
    startedAt: str


class Terminal(_Resident):
    name: str
    running: bool
    exitCode: int | None


class TerminalWithOutput(Terminal):
    output: str


class Preview(_Resident):
    """`url` holds the key that lets a browser in."""

    command: str
    state: State
    reason: str
    port: int
    url: str


class PreviewWithLog(Preview):
    log: str


def terminal(each: terminals.Terminal) -> Terminal:
    return fill(Terminal, each, **_resident(each), running=not each.ending)


def preview(each: previews.Preview, hostname: str) -> Preview:
    return fill(Preview, each.server, **_resident(each), port=each.gateway.port, url=each.gateway.entrance(hostname))


def _resident(each: Resident) -> _Resident:
    return fill(
        _Resident, each, projectId=each.spot.project.id, task=each.task_id, startedAt=timestamp(each.started_at)
    )

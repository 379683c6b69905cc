"""What the workbench keeps running in a spot. Each ends with its worktree, and none outlives the server."""

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from fusion.errors import NotFound, WrongState
from fusion.repo.worktree import BEFORE_REMOVAL
from fusion.store import events, projects
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.events import Area
from fusion.store.projects import Project
from fusion.text import one_line
from fusion.workbench import launching
from fusion.workbench.spots import Spot


class Resident(ABC):
    def __init__(self, spot: Spot) -> None:
        self.id, self.spot, self.started_at = secrets.token_hex(4), spot, time.time()
        self.task_id = spot.task.id if spot.task else None
        self.sandboxed = launching.is_sandboxed(spot)

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def end(self) -> None:
        """Ask it to end, without waiting."""

    @abstractmethod
    def wait(self) -> None:
        """Until all of its processes are gone."""


def audit(spot: Spot, what: str, text: str) -> None:
    rights = "sandboxed" if launching.is_sandboxed(spot) else "not sandboxed"
    with transaction(), events.acting(project_id=spot.project.id, subject=spot.task.id if spot.task else ""):
        events.audit(Area.PROCESS, what, f"{text} in {spot.folder}, {rights}")
        announce(Change())  # The workbench of every project lists what runs elsewhere.


Kind = TypeVar("Kind", bound=Resident)


class Residents(Generic[Kind]):
    def __init__(self, noun: str, most: int) -> None:
        self._noun, self._most = noun, most
        self._by_id: dict[str, Kind] = {}
        self.lock = threading.RLock()
        _ALL.append(self)
        BEFORE_REMOVAL.append(self._vacate)

    def every(self, project: Project | None = None) -> list[Kind]:
        return [each for each in list(self._by_id.values()) if not project or each.spot.project.id == project.id]

    def at(self, folder: Path) -> list[Kind]:
        return [each for each in self.every() if each.spot.folder == folder]

    def find(self, wanted: str) -> Kind:
        if not (found := self._by_id.get(wanted)):
            raise NotFound(f"There is no {self._noun} {one_line(wanted, 40)}. It may have ended.")
        return found

    def admit(self, new: Kind) -> Kind:
        on_the_board = {project.id for project in projects.every()}
        self.evict([each for each in self.every() if each.spot.project.id not in on_the_board])
        with self.lock:
            if len(self._by_id) >= self._most:
                message = f"{self._most} {self._noun}s are open, in all projects together. End one first."
                raise WrongState(message, "TOO_MANY")
            if new.spot.task and not new.spot.worktree.is_whole:
                raise NotFound(f"The worktree of {new.task_id} has just been removed.", "NO_WORKTREE")
            new.begin()
            self._by_id[new.id] = new
        return new

    def evict(self, chosen: Sequence[Kind]) -> None:
        """Returns once their processes are gone."""
        for each in chosen:
            each.end()
        for each in chosen:
            each.wait()
            if self._by_id.pop(each.id, None):
                audit(each.spot, "ended", f"Ended {self._noun} {each.id}")

    def _vacate(self, folder: Path) -> None:
        with self.lock:  # Whatever is being admitted either shows here, or finds the worktree no longer whole.
            chosen = self.at(folder)
        self.evict(chosen)


_ALL: list[Residents[Any]] = []


def end_all() -> None:
    """For a server that is stopping. A killed one leaves it to each command's launcher."""
    for kind in _ALL:
        kind.evict(kind.every())

"""Changing the project's checkout or its branches, in turn with landings."""

from collections.abc import Iterator
from contextlib import contextmanager

from fusion.errors import WrongState
from fusion.repo import target
from fusion.repo.repository import LocalRepository, Repository
from fusion.store import events
from fusion.store.projects import Project
from fusion.workbench.spots import Spot


def subject(project: Project) -> str:
    """Of these changes and of the jobs that talk to a remote. The git page follows it."""
    return f"git-{project.id}"


@contextmanager
def taking(spot: Spot) -> Iterator[Repository]:
    repository = LocalRepository(checkout_of(spot))
    with events.acting(project_id=spot.project.id, subject=subject(spot.project)), target.moving(repository):
        yield repository


def checkout_of(spot: Spot) -> Project:
    if spot.task:
        message = f"Fusion looks after the index and branch of {spot.task.id}. Do this in the project's checkout."
        raise WrongState(message, "TASK_WORKTREE")
    return spot.project

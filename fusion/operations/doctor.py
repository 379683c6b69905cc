"""Whether this machine can take a task to its end. Each check does what a task would do."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from fusion.errors import FusionError
from fusion.operations import backing_up, disk, probe
from fusion.repo import discovery
from fusion.repo.git import Git
from fusion.repo.repository import Repository
from fusion.sandbox import choice
from fusion.store import backups, files, projects, schema, settings
from fusion.store.database import open_database, postgres
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.tasks import readiness
from fusion.text import counted, listed

STALE_AFTER_DAYS = 2


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    check: str
    status: Health
    message: str


class _Doubt(Exception):
    """It works, but not as it should."""


def examine() -> Iterator[Finding]:
    """Without the database, what can be checked is, with the default settings."""
    database = _finding("database", _database)
    yield database
    is_open = database.status is Health.OK
    shared = settings.of(None) if is_open else Settings()
    every = [(each, settings.of(each)) for each in projects.every() if each.is_here] if is_open else []
    yield _finding("git", _git)
    for project, chosen in every:
        yield _finding("git", partial(_repository, project, chosen), project)
        yield _finding("sandbox", partial(_sandbox, project, chosen), project)
    if not every:
        yield _finding("sandbox", partial(_sandbox, None, shared))
    in_use = [chosen for _, chosen in every] or [shared]
    for model in dict.fromkeys([*(c.model for c in in_use), *(c.fallback_model for c in in_use if c.fallback_model)]):
        yield _finding("model", partial(_model, model, is_open))
    yield _finding("disk", partial(_disk, shared))
    yield _finding("backup", partial(_backup, shared, is_open))


def _finding(name: str, check: Callable[[], str], project: Project | None = None) -> Finding:
    try:
        status, message = Health.OK, check()
    except _Doubt as doubt:
        status, message = Health.WARNING, str(doubt)
    except (FusionError, OSError) as error:
        status, message = Health.FAILED, str(error)
    return Finding(name, status, f"{project.name}: {message}" if project else message)


def _database() -> str:
    path = files.database_path()
    open_database()
    if database := postgres():
        return f"PostgreSQL at {database.place} answers, at version {schema.known()[-1]}."
    try:
        files.verify(path)
    except sqlite3.Error as error:
        raise FusionError(f"{path} is damaged: {error}. `fusion restore` brings back a backup.") from error
    return f"{path} is sound, at version {schema.known()[-1]}."


def _git() -> str:
    git = Git(Path("/"))
    discovery.check_version(git)
    return f"{git('version').text}."


def _repository(project: Project, chosen: Settings) -> str:
    if project.is_workspace:
        for member in Repository(project).members:
            discovery.discover(str(member.git.folder))
            discovery.require_branch(member.git, member.target)
        places = [f"on {each.target_branch} in {each.path}" for each in project.members]
        return f"A workspace in {project.path}. Lands {listed(places, len(places))}."
    found = discovery.discover(project.path)
    if (str(found.root), str(found.git_dir)) != (project.path, project.git_dir):
        raise FusionError(f"{project.path} is no longer the repository that was added. Add it again.")
    git = Git(found.root)
    discovery.require_branch(git, chosen.target_branch)
    committer = git("var", "GIT_COMMITTER_IDENT").text.rsplit(" ", 2)[0]
    return f"Lands on {chosen.target_branch} in {project.path}, as {committer}."


def _sandbox(project: Project | None, chosen: Settings) -> str:
    sandbox, tried = choice.in_force(), probe.run(project, chosen)
    if not tried.wrote:
        raise FusionError(f"A command could not write in its worktree ({tried.said}). Check the sandbox's settings.")
    if sandbox.problem:
        raise _Doubt(f"Commands run unconfined: {sandbox.problem}. Mend that, and turn allowUnsandboxed off.")
    if tried.read_data:
        raise FusionError(f"Under {sandbox.name}, a command read the data folder. Take it out of readablePaths.")
    proven = f"Under {sandbox.name}, a command wrote in its worktree and could not read the data folder."
    return " ".join([proven, *sandbox.limits])


def _model(model: str, is_open: bool) -> str:
    if not is_open:
        raise _Doubt("Not tried, since the model's settings are in the database. Mend that first.")
    readiness.try_model(model, url="", key="")
    return f"{model} answered."


def _disk(shared: Settings) -> str:
    free, least = disk.space().free_bytes, shared.min_free_disk_mb * 10**6
    facts = f"{disk.readable(free)} is free, and minFreeDiskMb is {shared.min_free_disk_mb:,}."
    if free < 2 * least:
        raise (FusionError if free < least else _Doubt)(f"{facts} Free some space, or lower the setting.")
    return facts


def _backup(shared: Settings, is_open: bool) -> str:
    if is_open and (failure := backing_up.failure()):
        raise FusionError(failure)
    if not (shared.backups_kept and shared.backup_schedule):
        raise _Doubt("The daily backup is off. Set backupSchedule and backupsKept to turn it on.")
    if not (found := backups.every()):
        raise _Doubt("There is none yet. A running server makes one each day, and `fusion backup` makes one now.")
    if (days := int(time.time() - found[0].at) // backing_up.DAY) >= STALE_AFTER_DAYS:
        raise _Doubt(f"The newest, {found[0].path}, is {counted(days, 'day')} old. `fusion backup` makes one now.")
    return f"The newest is {found[0].path}."

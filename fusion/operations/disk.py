"""What the data folder takes of its disk."""

import os
import shutil
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fusion.store import files, projects
from fusion.store.database import db, postgres
from fusion.store.home import home
from fusion.store.projects import Project

PATIENCE = 3.0  # Seconds for all projects together: a cache can hold millions of files.


@dataclass(frozen=True)
class Space:
    database_bytes: int
    backup_bytes: int
    free_bytes: int


@dataclass(frozen=True)
class Measured:
    size: int
    complete: bool  # If not, time ran out, and it is at least this large.


@dataclass(frozen=True)
class ProjectUse:
    project: Project
    worktrees: Measured
    cache: Measured


def space() -> Space:
    if postgres():
        (size,) = db.execute_sql("SELECT pg_database_size(current_database())").fetchone()
    else:
        size = _measure(list(home().glob(f"{files.database_path().name}*")), PATIENCE).size
    return Space(size, _measure([files.backup_folder()], PATIENCE).size, shutil.disk_usage(home()).free)


def by_project(patience: float = PATIENCE) -> list[ProjectUse]:
    every = projects.every()
    return [_use(project, patience / len(every) / 2) for project in every]


def readable(size: int) -> str:
    unit, name = (10**9, "GB") if size >= 10**9 else (10**6, "MB") if size >= 10**6 else (10**3, "kB")
    return f"{size / unit:,.{int(size >= 10**6)}f} {name}"


def _use(project: Project, patience: float) -> ProjectUse:
    cache = project.folder / "cache"
    checkouts = [path for path in project.folder.glob("*") if path != cache]
    return ProjectUse(project, _measure(checkouts, patience), _measure([cache], patience))


def _measure(roots: list[Path], patience: float) -> Measured:
    """Links are not followed, and what goes away meanwhile is passed over."""
    deadline, size, ahead = time.monotonic() + patience, 0, [str(root) for root in roots]
    while ahead and time.monotonic() < deadline:
        path = ahead.pop()
        with suppress(OSError):
            status = os.lstat(path)
            size += status.st_blocks * 512
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as entries:
                    ahead += (entry.path for entry in entries)
    return Measured(size, not ahead)

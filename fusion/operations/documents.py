"""The audit trail, backups and diagnostics as JSON, the same for the API and for `--json`."""

from typing_extensions import TypedDict

from fusion.operations import backing_up, disk
from fusion.operations.diagnostics import Vitals
from fusion.operations.disk import ProjectUse
from fusion.store import backups
from fusion.store.events import Area, Event
from fusion.tasks import shapes
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill


class AuditEvent(shapes.Event):
    area: Area
    projectId: int | None
    task: str | None
    run: str | None
    agent: str
    phase: str | None


class Backup(TypedDict):
    path: str
    reason: backups.Reason
    at: str
    bytes: int


class Disk(TypedDict):
    databaseBytes: int
    backupBytes: int
    freeBytes: int


class Diagnostics(TypedDict):
    """`queue` counts jobs, by kind and state."""

    uptimeSeconds: int
    memoryBytes: int
    threads: int
    openFiles: int
    sockets: int
    livePages: int
    queue: dict[str, dict[str, int]]
    disk: Disk
    backups: list[Backup]
    backupFailure: str | None


class ProjectDisk(TypedDict):
    """If it is not complete, time ran out, and the sizes are at least these."""

    projectId: int
    worktreeBytes: int
    cacheBytes: int
    complete: bool


def event(row: Event) -> AuditEvent:
    return fill(AuditEvent, row, at=timestamp(row.at), task=row.subject or None, agent=row.actor)


def backup(made: backups.Backup) -> Backup:
    return {"path": str(made.path), "reason": made.reason, "at": timestamp(made.at), "bytes": made.size}


def diagnostics(vitals: Vitals) -> Diagnostics:
    kept = [backup(each) for each in backups.every()]
    return fill(Diagnostics, vitals, disk=fill(Disk, disk.space()), backups=kept, backupFailure=backing_up.failure())


def project_use(use: ProjectUse) -> ProjectDisk:
    return {
        "projectId": use.project.id,
        "worktreeBytes": use.worktrees.size,
        "cacheBytes": use.cache.size,
        "complete": use.worktrees.complete and use.cache.complete,
    }

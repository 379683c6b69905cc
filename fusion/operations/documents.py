"""The audit trail, backups and diagnostics as JSON, the same for the API and for `--json`."""

from fusion.operations import backing_up, disk
from fusion.operations.diagnostics import Vitals
from fusion.operations.disk import ProjectUse
from fusion.store import backups
from fusion.store.backups import Backup
from fusion.store.events import Event
from fusion.tasks import documents
from fusion.tasks.documents import Document
from fusion.text import camel


def event(row: Event) -> Document:
    origin = {"task": row.subject or None, "run": row.run, "agent": row.actor, "phase": row.phase}
    return {**documents.event(row), "area": row.area, "projectId": row.project_id, **origin}


def backup(made: Backup) -> Document:
    return {"path": str(made.path), "reason": made.reason, "at": documents.timestamp(made.at), "bytes": made.size}


def diagnostics(vitals: Vitals) -> Document:
    return {
        **_fields(vitals),
        "disk": _fields(disk.space()),
        "backups": [backup(each) for each in backups.every()],
        "backupFailure": backing_up.failure(),
    }


def project_use(use: ProjectUse) -> Document:
    sizes = {"worktreeBytes": use.worktrees.size, "cacheBytes": use.cache.size}
    return {"projectId": use.project.id, **sizes, "complete": use.worktrees.complete and use.cache.complete}


def _fields(figures: object) -> Document:
    return {camel(name): value for name, value in vars(figures).items()}

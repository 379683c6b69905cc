from flask import Blueprint, current_app

from fusion.api.exchange import Created
from fusion.operations import backing_up, disk, documents

routes = Blueprint("diagnostics", __name__)


@routes.get("/diagnostics")
def show() -> documents.Diagnostics:
    """Report on the server's process, queue, disk and backups."""
    return documents.diagnostics(current_app.extensions["monitor"].vitals())


@routes.get("/diagnostics/disk")
def disk_use() -> list[documents.ProjectDisk]:
    """Measure each project's worktrees and cache."""
    return [documents.project_use(use) for use in disk.by_project()]


@routes.post("/backups")
def back_up() -> Created[documents.Backup]:
    """Back the database up now."""
    return documents.backup(backing_up.back_up()), 201

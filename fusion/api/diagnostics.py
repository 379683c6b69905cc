from flask import Blueprint, current_app

from fusion.operations import backing_up, disk, documents
from fusion.tasks.documents import Document

routes = Blueprint("diagnostics", __name__)


@routes.get("/diagnostics")
def show() -> Document:
    return documents.diagnostics(current_app.extensions["monitor"].vitals())


@routes.get("/diagnostics/disk")
def disk_use() -> list[Document]:
    return [documents.project_use(use) for use in disk.by_project()]


@routes.post("/backups")
def back_up() -> tuple[Document, int]:
    return documents.backup(backing_up.back_up()), 201

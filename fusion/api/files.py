from typing import Any
from urllib.parse import quote

from flask import Blueprint, Response, request, send_file

from fusion.api import exchange
from fusion.tasks.documents import Document, timestamp
from fusion.tasks.models import find
from fusion.workbench import spots
from fusion.workbench.files import paths, reading, trash, writing
from fusion.workbench.files.reading import Entry, Kind
from fusion.workbench.files.writing import Naming, Saving
from fusion.workbench.spots import Spot

routes = Blueprint("files", __name__)

IMAGES = {
    **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    "ico": "image/x-icon",
}


@routes.get("/files")
def index() -> Response:
    """List the folder at `path`, or with `q` find files by name."""
    start, most = exchange.number("after"), exchange.limit() + 1
    if query := request.args.get("q", "").strip():
        entries = reading.find(spot(), query)[start : start + most]
    else:
        entries, _ = reading.listing(spot(), path(), start, most)
    return paged_from(start, [_document(each) for each in entries])


@routes.get("/files/content")
def show() -> Document:
    """Read the file at `path`, with the version that saving it needs."""
    here = spot()
    entry = reading.entry(here, path())
    if entry.kind is not Kind.FILE:
        return _document(entry)
    found = reading.contents(here, path())
    version = None if found.unreadable else found.version
    return {**_document(entry), "text": found.text, "version": version, "unreadable": found.unreadable}


@routes.get("/files/raw")
def raw() -> Response:
    """Download the file at `path`."""
    name = paths.tidy(path()).rpartition("/")[2]
    response = send_file(reading.stream(spot(), path()), image_type(name) or "application/octet-stream")
    # An <img> still shows it. Opened by itself it is saved, and even an SVG could run nothing.
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    response.headers["Cache-Control"] = "no-store"
    return response


@routes.put("/files/content")
def save() -> Document:
    """Replace the text of the file at `path`, unless it has changed since `version`."""
    version, edit = writing.save(spot(), path(), Saving.parse(exchange.body()))
    return {"version": version, "checkpoint": edit.checkpoint}


@routes.post("/files")
def create() -> tuple[Document, int]:
    """Create an empty file, or a folder if `name` ends in a slash."""
    here, name = spot(), Naming.parse(exchange.body()).name
    writing.create(here, name)
    return _document(reading.entry(here, name)), 201


@routes.post("/files/rename")
def rename() -> Document:
    """Move what is at `path` to `name`."""
    here, name = spot(), Naming.parse(exchange.body()).name
    writing.rename(here, path(), name)
    return _document(reading.entry(here, name))


@routes.delete("/files")
def delete() -> Document:
    """Delete what is at `path`. It can be restored."""
    return _deleted(trash.delete(spot(), path()))


@routes.get("/files/deleted")
def deleted() -> list[Document]:
    """List what can be restored, newest first."""
    return [_deleted(each) for each in trash.recent(spot())]


@routes.post("/files/deleted/<deleted_id>/restore")
def restore(deleted_id: str) -> Document:
    """Put a deleted file or folder back."""
    return _deleted(trash.restore(spot(), deleted_id))


def spot() -> Spot:
    task_id = request.args.get("task")
    return spots.pick(find(task_id).project if task_id else exchange.project(), task_id)


def path() -> str:
    return request.args.get("path", "")


def paged_from(start: int, items: list[Any]) -> Response:
    """For rows that have no id: `after` counts them."""
    return exchange.paged(items, range(start + 1, start + len(items) + 1))


def image_type(name: str) -> str | None:
    return IMAGES.get(name.rpartition(".")[2].lower()) if "." in name else None


def _document(entry: Entry) -> Document:
    changed = timestamp(entry.changed_at)
    return {"path": entry.path, "kind": entry.kind, "size": entry.size, "changedAt": changed, "target": entry.target}


def _deleted(each: trash.Deleted) -> Document:
    return {"id": each.id, "path": each.path, "at": timestamp(each.at)}

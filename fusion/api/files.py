from typing import NotRequired
from urllib.parse import quote

from flask import Blueprint, request, send_file
from pydantic import Field
from typing_extensions import TypedDict

from fusion.api import exchange
from fusion.api.exchange import Created, Download, Paged
from fusion.inputs import Query
from fusion.store import projects
from fusion.tasks.documents import timestamp
from fusion.tasks.models import find
from fusion.tasks.shapes import fill
from fusion.workbench import spots
from fusion.workbench.files import paths, reading, trash, writing
from fusion.workbench.files.reading import Entry, Kind, Unreadable
from fusion.workbench.files.writing import Naming, Saving
from fusion.workbench.spots import Spot

routes = Blueprint("files", __name__)

IMAGES = {
    **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    "ico": "image/x-icon",
}


class InSpot(Query):
    project_id: str | None = Field(None, description="A project's id, name or path. Not needed with `task`.")
    task: str | None = Field(None, description="Work in this task's worktree. Left out, in the project's checkout.")

    def spot(self) -> Spot:
        return spots.pick(find(self.task).project if self.task else projects.pick(self.project_id), self.task)


class AtPath(InSpot):
    path: str = ""


class Browsing(AtPath):
    q: str = ""


class File(TypedDict):
    """Or a folder, or a link to `target`."""

    path: str
    kind: Kind
    size: int
    changedAt: str
    target: str | None


class FileContents(File):
    """Only a regular file has the last three fields. It has either a text and a version, or a reason why not."""

    text: NotRequired[str | None]
    version: NotRequired[str | None]
    unreadable: NotRequired[Unreadable | None]


class SavedFile(TypedDict):
    """In a task's worktree, `checkpoint` is the commit that holds the change."""

    version: str
    checkpoint: str | None


class DeletedFile(TypedDict):
    id: str
    path: str
    at: str


@routes.get("/files")
def index(query: Browsing) -> Paged[File]:
    """List the folder at `path`, or with `q` find files by name."""
    spot = query.spot()
    if name := query.q.strip():
        return exchange.paged_by_offset(lambda start, most: reading.find(spot, name)[start:][:most], _file)
    return exchange.paged_by_offset(lambda start, most: reading.listing(spot, query.path, start, most)[0], _file)


@routes.get("/files/content")
def show(query: AtPath) -> FileContents:
    """Read the file at `path`, with the version that saving it needs."""
    entry = reading.entry(spot := query.spot(), query.path)
    if entry.kind is not Kind.FILE:
        return fill(FileContents, entry, **_file(entry))
    found = reading.contents(spot, query.path)
    version = None if found.unreadable else found.version
    return {**_file(entry), "text": found.text, "version": version, "unreadable": found.unreadable}


@routes.get("/files/raw")
def raw(query: AtPath) -> Download:
    """Download the file at `path`."""
    name = paths.tidy(query.path).rpartition("/")[2]
    response = send_file(reading.stream(query.spot(), query.path), image_type(name) or "application/octet-stream")
    # An <img> still shows it. Opened by itself it is saved, and even an SVG could run nothing.
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    response.headers["Cache-Control"] = "no-store"
    return response


@routes.put("/files/content")
def save(query: AtPath, body: Saving) -> SavedFile:
    """Replace the text of the file at `path`, unless it has changed since `version`."""
    version, edit = writing.save(query.spot(), query.path, body)
    return {"version": version, "checkpoint": edit.checkpoint}


@routes.post("/files")
def create(query: InSpot, body: Naming) -> Created[File]:
    """Create an empty file, or a folder if `name` ends in a slash."""
    writing.create(spot := query.spot(), body.name)
    return _file(reading.entry(spot, body.name)), 201


@routes.post("/files/rename")
def rename(query: AtPath, body: Naming) -> File:
    """Move what is at `path` to `name`."""
    writing.rename(spot := query.spot(), query.path, body.name)
    return _file(reading.entry(spot, body.name))


@routes.delete("/files")
def delete(query: AtPath) -> DeletedFile:
    """Delete what is at `path`. It can be restored."""
    return _deleted(trash.delete(query.spot(), query.path))


@routes.get("/files/deleted")
def deleted(query: InSpot) -> list[DeletedFile]:
    """List what can be restored, newest first."""
    return [_deleted(each) for each in trash.recent(query.spot())]


@routes.post("/files/deleted/<deleted_id>/restore")
def restore(deleted_id: str, query: InSpot) -> DeletedFile:
    """Put a deleted file or folder back."""
    return _deleted(trash.restore(query.spot(), deleted_id))


def path() -> str:
    """For the pages."""
    return AtPath.parse(request.args.to_dict()).path


def image_type(name: str) -> str | None:
    return IMAGES.get(name.rpartition(".")[2].lower()) if "." in name else None


def _file(entry: Entry) -> File:
    return fill(File, entry, changedAt=timestamp(entry.changed_at))


def _deleted(each: trash.Deleted) -> DeletedFile:
    return fill(DeletedFile, each, at=timestamp(each.at))

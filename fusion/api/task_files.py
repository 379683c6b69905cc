"""A task's attachments and documents."""

from io import BytesIO
from typing import Annotated

from flask import Blueprint, send_file
from pydantic import Field

from fusion.api import exchange, uploads
from fusion.api.exchange import Created, Download, Paged, Text
from fusion.inputs import Query
from fusion.tasks import attachments, authoring, file_shapes, writings
from fusion.tasks.file_shapes import Attachment, Revision, TaskDocument
from fusion.tasks.media import Kind
from fusion.tasks.models import find
from fusion.tasks.schemas import DocumentText, OptionalMessage, Restoration

routes = Blueprint("task_files", __name__)

Number = Annotated[int, Field(ge=0, lt=2**31)]


class AtRevision(Query):
    revision: Number = 0


class Basis(Query):
    base_revision: Number = Field(0, description="If given, it must be the latest revision.")


class Span(Query):
    old: Number = Field(0, alias="from")
    to: Number = 0


@routes.get("/tasks/<task_id>/attachments")
def list_attachments(task_id: str) -> list[Attachment]:
    """List a task's attachments."""
    return [file_shapes.attachment(each) for each in attachments.of(find(task_id))]


@routes.post("/tasks/<task_id>/attachments")
@uploads.needed
def attach(task_id: str, body: OptionalMessage) -> Created[list[Attachment]]:
    """Attach the files of a multipart form, with its `text` as a message to the task's agents."""
    return [file_shapes.attachment(each) for each in authoring.attach(task_id, uploads.given(), body.text)], 201


@routes.get("/tasks/<task_id>/attachments/<name>")
def download(task_id: str, name: str) -> Download:
    """Get an attachment's bytes. Only an image is shown in a browser; all else is saved."""
    found = attachments.named(find(task_id, deleted_too=True), name)
    is_image = found.kind == Kind.IMAGE
    response = send_file(BytesIO(found.read()), found.media_type, as_attachment=not is_image, download_name=found.name)
    response.headers.update({"Content-Security-Policy": "default-src 'none'; sandbox", "Cache-Control": "no-store"})
    return response


@routes.delete("/tasks/<task_id>/attachments/<name>")
def erase(task_id: str, name: str) -> Attachment:
    """Erase an attachment for good."""
    return file_shapes.attachment(attachments.erase(find(task_id, deleted_too=True), name))


@routes.get("/tasks/<task_id>/documents")
def list_documents(task_id: str) -> list[Revision]:
    """List a task's documents, without their texts."""
    return [file_shapes.revision(each) for each in writings.of(find(task_id))]


@routes.get("/tasks/<task_id>/documents/<key>")
def read(task_id: str, key: str, query: AtRevision) -> TaskDocument:
    """Get a document as it is, or as it was at `revision`."""
    return file_shapes.document(writings.read(find(task_id), key, query.revision))


@routes.put("/tasks/<task_id>/documents/<key>")
def write(task_id: str, key: str, body: DocumentText) -> TaskDocument:
    """Write a document. Unless it is new, `baseRevision` must be its latest revision."""
    return file_shapes.document(writings.submit(task_id, key, body.text, body.base_revision))


@routes.delete("/tasks/<task_id>/documents/<key>")
def delete(task_id: str, key: str, query: Basis) -> Revision:
    """Delete a document. Its revisions stay, and can be restored."""
    return file_shapes.revision(writings.delete(task_id, key, query.base_revision or None))


@routes.get("/tasks/<task_id>/documents/<key>/revisions")
def revisions(task_id: str, key: str) -> Paged[Revision]:
    """List a document's revisions, newest first."""
    found = writings.history(find(task_id), key, exchange.limit() + 1, exchange.number("after"))
    return exchange.paged([file_shapes.revision(each) for each in found], [each.number for each in found])


@routes.get("/tasks/<task_id>/documents/<key>/diff")
def diff(task_id: str, key: str, query: Span) -> Text:
    """Get a unified diff between the revisions `from` and `to`. By default, the last change."""
    lines = writings.diff(find(task_id), key, query.old or None, query.to)
    return Text("".join(f"{line}\n" for line in lines))


@routes.post("/tasks/<task_id>/documents/<key>/restore")
def restore(task_id: str, key: str, body: Restoration) -> TaskDocument:
    """Make an earlier revision's text the latest."""
    return file_shapes.document(writings.restore(task_id, key, body.revision, body.base_revision))

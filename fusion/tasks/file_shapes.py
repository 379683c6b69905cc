"""A task's attachments and documents as JSON, the same for the API, for `--json` and for MCP."""

from urllib.parse import quote

from typing_extensions import TypedDict

from fusion.tasks import attachments
from fusion.tasks.documents import timestamp
from fusion.tasks.media import Kind
from fusion.tasks.shapes import fill
from fusion.tasks.writings import DocumentRevision


class Attachment(TypedDict):
    name: str
    kind: Kind
    mediaType: str
    size: int
    sha256: str
    at: str
    url: str


class Revision(TypedDict):
    """Its size is in characters."""

    key: str
    revision: int
    author: str
    at: str
    size: int


class TaskDocument(Revision):
    text: str


def attachment(row: attachments.Attachment) -> Attachment:
    url = f"/api/tasks/{row.task_id}/attachments/{quote(row.name)}"
    return fill(Attachment, row, sha256=row.content_id, at=timestamp(row.at), url=url)


def revision(row: DocumentRevision) -> Revision:
    return fill(Revision, row, revision=row.number, at=timestamp(row.at))


def document(row: DocumentRevision) -> TaskDocument:
    return {**revision(row), "text": row.text}

"""A task's attachments and documents as JSON, the same for the API, for `--json` and for MCP."""

from urllib.parse import quote

from fusion.tasks.attachments import Attachment
from fusion.tasks.documents import Document, timestamp
from fusion.tasks.writings import DocumentRevision


def attachment(row: Attachment) -> Document:
    return {
        "name": row.name,
        "kind": row.kind,
        "mediaType": row.media_type,
        "size": row.size,
        "sha256": row.content_id,
        "at": timestamp(row.at),
        "url": f"/api/tasks/{row.task_id}/attachments/{quote(row.name)}",
    }


def revision(row: DocumentRevision) -> Document:
    return {"key": row.key, "revision": row.number, "author": row.author, "at": timestamp(row.at), "size": row.size}


def document(row: DocumentRevision) -> Document:
    return {**revision(row), "text": row.text}

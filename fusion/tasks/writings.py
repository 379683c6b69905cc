"""A task's documents: Markdown under a key. Revisions are only ever added, and an empty one deletes the document."""

import difflib
import re
import time

from peewee import AutoField, CharField, DoubleField, ForeignKeyField, IntegerField, ModelSelect, TextField, fn

from fusion.errors import BadInput, NotFound, WrongState
from fusion.harness.conversations import Conversation
from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.tasks.models import Task, find
from fusion.text import one_line

USER = "user"
KEY = r"[a-z0-9][a-z0-9._\-]{0,63}"
LONGEST = 200_000
MOST_A_TASK = 50
LONGEST_EXCERPT = 30_000
MOST_LINES_COMPARED = 5_000  # Comparing takes quadratic time, so a longer text is shown as replaced whole.


class Stale(WrongState):
    code = "STALE_REVISION"


class DocumentRevision(Row):
    id = AutoField()
    task = ForeignKeyField(Task, index=False)
    key = CharField()
    number = IntegerField()
    author = CharField()  # "user", "mcp", or an agent's role.
    at = DoubleField(default=time.time)
    size = IntegerField()  # In characters.
    text = TextField()

    class Meta:
        indexes = ((("task", "key", "number"), True),)


def write(task: Task, key: str, text: str, *, author: str, base: int | None = None) -> DocumentRevision:
    """`base` is the revision that the writer last read, 0 for a new document, or None to replace whatever is there."""
    if not re.fullmatch(KEY, key):
        raise BadInput("A document's key has up to 64 lower-case letters, digits, dots and dashes, as in design-notes.")
    if len(text) > LONGEST:
        raise BadInput(f"A document can have {LONGEST:,} characters, and this has {len(text):,}.")
    with transaction():
        last = _revisions(task, key).get_or_none()
        if last and last.text == text:
            return last
        exists = bool(last and last.text)
        if base is not None and base != (last.number if last else 0) and (exists or base):
            now = f"is at revision {last.number}, by {last.author}" if last else "does not exist"
            raise Stale(f"The document {key} {now}. Read it, and write again with that as the base revision.")
        if not exists and len(of(task)) >= MOST_A_TASK:
            raise BadInput(f"A task can have {MOST_A_TASK} documents. Delete one first.", "TOO_MANY_DOCUMENTS")
        number = last.number + 1 if last else 1
        what = f"Wrote revision {number} of the document {key}." if text else f"Deleted the document {key}."
        events.record("task:document", what, task.project_id, task.id, key=key, revision=number)
        return DocumentRevision.create(
            task=task.owner_id, key=key, number=number, author=author, size=len(text), text=text
        )


def submit(task_id: str, key: str, text: str, base: int | None, author: str = USER) -> DocumentRevision:
    """A write from outside the task. Agents that have already begun are told of it."""
    from fusion.tasks import authoring  # It brings in pydantic, which reading does not need.

    with transaction():
        task = find(task_id)
        before = _revisions(task, key).get_or_none()
        written = write(task, key, text, author=author, base=base)
        has_begun = Conversation.select().where(Conversation.subject == task.id).exists()
        if written != before and has_begun and not task.is_put_away:
            authoring.note(task, f"The document {key} {'has changed' if text else 'is deleted'}.")
    return written


def restore(task_id: str, key: str, number: int, base: int | None) -> DocumentRevision:
    """Its text becomes a new revision."""
    return submit(task_id, key, read(find(task_id), key, number).text, base)


def delete(task_id: str, key: str, base: int | None = None) -> DocumentRevision:
    return submit(task_id, read(find(task_id), key).key, "", base)


def of(task: Task, *, deleted_too: bool = False) -> list[DocumentRevision]:
    """The latest revision of each, without its text."""
    own = DocumentRevision.select(fn.MAX(DocumentRevision.id)).where(DocumentRevision.task == task.owner_id)
    found = DocumentRevision.select(*_FACTS).where(DocumentRevision.id.in_(own.group_by(DocumentRevision.key)))
    return [each for each in found.order_by(DocumentRevision.key) if each.size or deleted_too]


def read(task: Task, key: str, number: int | None = None) -> DocumentRevision:
    revisions = _revisions(task, key)
    found = (revisions.where(DocumentRevision.number == number) if number else revisions).get_or_none()
    if not found or not (number or found.text):
        which = f"revision {number} of a " if number else ""
        raise NotFound(f"{task.id} has no {which}document {one_line(key, 64)}.", "DOCUMENT_NOT_FOUND")
    return found


def history(task: Task, key: str, limit: int | None = None, before: int = 0) -> list[DocumentRevision]:
    """Newest first, without their texts."""
    revisions = _revisions(task, key).select(*_FACTS)
    if not revisions.exists():
        raise NotFound(f"{task.id} has no document {one_line(key, 64)}.", "DOCUMENT_NOT_FOUND")
    return list((revisions.where(DocumentRevision.number < before) if before else revisions).limit(limit))


def diff(task: Task, key: str, old: int | None = None, new: int | None = None) -> list[str]:
    """A unified diff. By default `new` is the latest revision, and `old` the one before. Revision 0 is empty."""
    new = new or history(task, key, 1)[0].number
    old = new - 1 if old is None else old
    before, after = (read(task, key, number).text if number else "" for number in (old, new))
    return compared(before, after, f"{key}@{old}", f"{key}@{new}")


def compared(old: str, new: str, old_name: str = "", new_name: str = "") -> list[str]:
    before, after = old.splitlines(), new.splitlines()
    if before != after and max(len(before), len(after)) > MOST_LINES_COMPARED:
        head = [f"--- {old_name}", f"+++ {new_name}", f"@@ -1,{len(before)} +1,{len(after)} @@"]
        return [*head, *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return list(difflib.unified_diff(before, after, old_name, new_name, lineterm=""))


def copy(source: Task, to: Task) -> None:
    for each in of(source):
        write(to, each.key, read(source, each.key).text, author=each.author)


def excerpt(text: str, offset: int = 0, most: int = LONGEST_EXCERPT) -> str:
    """As much as an agent is given at once."""
    end = offset + most
    return text[offset:end] + (f"\n[Of {len(text):,} characters. Go on with offset={end}.]" if end < len(text) else "")


_FACTS = [field for field in DocumentRevision._meta.sorted_fields if field.name != "text"]


def _revisions(task: Task, key: str) -> "ModelSelect[DocumentRevision]":
    found = DocumentRevision.select().where(DocumentRevision.task == task.owner_id, DocumentRevision.key == key)
    return found.order_by(DocumentRevision.number.desc())

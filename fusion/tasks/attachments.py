"""Files on a task. Each has a name of its own there. Their bytes are stored once, however many tasks have them."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from peewee import AutoField, BlobField, BooleanField, CharField, DoubleField, ForeignKeyField, IntegerField

from fusion.errors import BadInput, FusionError, NotFound
from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.tasks import media
from fusion.tasks.models import Task
from fusion.text import listed, one_line

LARGEST = 25_000_000
LARGEST_BATCH = 100_000_000
MOST_A_TASK = 100
LONGEST_STEM = 100


class TooLarge(FusionError):
    code = "FILE_TOO_LARGE"
    status = 413


class Content(Row):
    digest = CharField(primary_key=True)
    thumbnail = BlobField(null=True)
    data = BlobField()


class Attachment(Row):
    id = AutoField()
    task = ForeignKeyField(Task, index=False)
    task_id: str
    name = CharField()
    kind = CharField()
    media_type = CharField()
    size = IntegerField()
    content = ForeignKeyField(Content)
    content_id: str
    at = DoubleField(default=time.time)
    with_message = BooleanField(default=False)  # Agents get it with that message, and not with the description.
    removed = BooleanField(default=False)  # No agent gets it. It can be restored until it is erased.
    made_by = CharField(default="")  # The node of the workflow that made it, and will replace it.

    class Meta:
        indexes = ((("task", "name"), True),)

    def read(self) -> bytes:
        return bytes(Content.select(Content.data).where(Content.digest == self.content_id).scalar())

    def thumbnail(self) -> bytes:
        if not (found := Content.select(Content.thumbnail).where(Content.digest == self.content_id).scalar()):
            raise NotFound(f"{self.name} is not an image.")
        return bytes(found)


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    digest: str
    nature: media.Nature


def upload(name: str, data: bytes) -> Upload:
    """Check a file and make its thumbnail. That is slow, so it comes before any transaction."""
    path = PurePosixPath(
        one_line(re.sub(r'["<>\s]+', " ", name.encode(errors="replace").decode()), 1000).replace("\\", "/")
    )
    name = f"{path.stem[:LONGEST_STEM]}{path.suffix[:20]}".rstrip(". ").strip() or "file"
    if len(data) > LARGEST:
        raise TooLarge(f"{name} is larger than the limit of {LARGEST // 10**6} MB a file.")
    if not data:
        raise BadInput(f"{name} is empty.", "EMPTY_FILE")
    return Upload(name, data, hashlib.sha256(data).hexdigest(), media.examine(name, data))


def add(task: Task, name: str, data: bytes) -> Attachment:
    """Agents that start later get it. To tell one that is at work, use `authoring.attach`."""
    return store(task, [upload(name, data)])[0]


def store(task: Task, files: Sequence[Upload], *, with_message: bool = False, made_by: str = "") -> list[Attachment]:
    """All of them or none. A name that is taken gets a number."""
    if not files:
        return []
    with transaction():
        taken = {each.name for each in of(task, removed_too=True)}
        if len(taken) + len(files) > MOST_A_TASK:
            raise BadInput(f"A task can have {MOST_A_TASK} attachments. Erase some first.", "TOO_MANY_FILES")
        stored = []
        for file in files:
            taken.add(name := free_name(file.name, taken))
            nature = file.nature
            Content.insert(
                digest=file.digest, data=file.data, thumbnail=nature.thumbnail
            ).on_conflict_ignore().execute()
            facts = {"kind": nature.kind, "media_type": nature.media_type, "size": len(file.data)}
            origin = {"with_message": with_message, "made_by": made_by}
            stored.append(Attachment.create(task=task.owner_id, name=name, content=file.digest, **origin, **facts))
        if not with_message:
            _record(task, f"Attached {listed([each.name for each in stored])}.")
    return stored


def of(task: Task, *, removed_too: bool = False) -> list[Attachment]:
    found = Attachment.select().where(Attachment.task == task.owner_id).order_by(Attachment.id)
    return [each for each in found if removed_too or not each.removed]


def named(task: Task, name: str, *, removed_too: bool = False) -> Attachment:
    if found := next((each for each in of(task, removed_too=removed_too) if each.name == name), None):
        return found
    raise NotFound(f"{task.id} has no attachment {one_line(name)}.", "ATTACHMENT_NOT_FOUND")


def set_removed(task: Task, name: str, removed: bool) -> None:
    with transaction():
        Attachment.update(removed=removed).where(Attachment.id == named(task, name, removed_too=True).id).execute()
        _record(task, f"{'Removed' if removed else 'Restored'} {name}.")


def erase(task: Task, name: str) -> Attachment:
    with transaction():
        found = named(task, name, removed_too=True)
        _delete(found)
        _record(task, f"Erased {name}.")
    return found


def replace(task: Task, made_by: str, files: Sequence[Upload]) -> list[Attachment]:
    """In place of all that this node of the workflow attached before."""
    with transaction():
        for earlier in (each for each in of(task, removed_too=True) if each.made_by == made_by):
            _delete(earlier)
        return store(task, files, made_by=made_by)


def copy(source: Task, to: Task) -> None:
    """To a task that has none. The caller holds the transaction."""
    for each in of(source):
        Attachment.create(**{**each.__data__, "id": None, "task": to.id, "with_message": False})


def free_name(name: str, taken: set[str]) -> str:
    path = PurePosixPath(name)
    numbered = (f"{path.stem}-{number}{path.suffix}" if number > 1 else name for number in count(1))
    return next(each for each in numbered if each not in taken)


def _delete(found: Attachment) -> None:
    found.delete_instance()
    if not Attachment.select().where(Attachment.content == found.content_id).exists():
        Content.delete().where(Content.digest == found.content_id).execute()


def _record(task: Task, text: str) -> None:
    events.record("task:attachments", text, task.project_id, task.id)

"""Files that came with something that is not a task yet, such as an idea. They wait under that thing's subject."""

import hashlib
from collections.abc import Sequence

from peewee import AutoField, BlobField, CharField, IntegerField

from fusion.store.database import Row, transaction
from fusion.tasks import attachments
from fusion.tasks.attachments import Upload
from fusion.tasks.media import Kind, Nature
from fusion.tasks.models import Task


class LooseFile(Row):
    id = AutoField()
    subject = CharField(index=True)
    name = CharField()
    kind = CharField()
    media_type = CharField()
    size = IntegerField()
    thumbnail = BlobField(null=True)
    data = BlobField()

    def read(self) -> bytes:
        return bytes(LooseFile.select(LooseFile.data).where(LooseFile.id == self.id).scalar())


def keep(subject: str, files: Sequence[Upload]) -> list[str]:
    """Returns the names that they got."""
    with transaction():
        taken, names = {each.name for each in of(subject)}, []
        for file in files:
            taken.add(name := attachments.free_name(file.name, taken))
            LooseFile.create(subject=subject, name=name, size=len(file.data), data=file.data, **vars(file.nature))
            names.append(name)
    return names


def of(subject: str) -> list[LooseFile]:
    facts = LooseFile.select(LooseFile.id, LooseFile.name, LooseFile.kind, LooseFile.size)
    return list(facts.where(LooseFile.subject == subject).order_by(LooseFile.id))


def copy(subject: str, tasks: Sequence[Task]) -> None:
    """Each of the tasks gets them all. The caller holds the transaction."""
    files = [_as_upload(each) for each in LooseFile.select().where(LooseFile.subject == subject).order_by(LooseFile.id)]
    for task in tasks:
        attachments.store(task, files)


def move(subject: str, tasks: Sequence[Task]) -> None:
    copy(subject, tasks)
    LooseFile.delete().where(LooseFile.subject == subject).execute()


def _as_upload(file: LooseFile) -> Upload:
    data, nature = bytes(file.data), Nature(Kind(file.kind), file.media_type, file.thumbnail)
    return Upload(file.name, data, hashlib.sha256(data).hexdigest(), nature)

"""What the database keeps about a memory. The memory itself is in its files."""

import time

from peewee import AutoField, BooleanField, CharField, CompositeKey, DoubleField, IntegerField, JSONField, TextField

from fusion.store.database import Row


class MemoryVersion(Row):
    """A file as it was before a rewrite."""

    id = AutoField()
    memory = CharField()  # The key of its root.
    file = CharField()
    at = DoubleField(default=time.time)
    replaced_by = CharField()  # Such as "an edit" or "compaction".
    size = IntegerField()
    text = TextField()

    class Meta:
        indexes = ((("memory", "file", "id"), False),)


class MemoryNote(Row):
    """A lesson or an agent's note. It stays once written, so that one that a person has deleted does not return."""

    id = AutoField()
    project_id = IntegerField()
    fingerprint = CharField()
    task_id = CharField(index=True)
    role = CharField()  # Empty for a lesson from a setback.
    at = DoubleField(default=time.time)
    written = BooleanField(default=False)
    problem = TextField(default="")  # Why it could not be written.
    text = TextField()

    class Meta:
        indexes = ((("project_id", "fingerprint"), True), (("project_id", "written"), False))


class MemoryChore(Row):
    """One of a project's three jobs."""

    subject = CharField(primary_key=True)
    scheduled = BooleanField(default=False)
    done_at = DoubleField(null=True)
    outcome = TextField(default="")
    seen = JSONField(default=dict)  # The versions of the files that it has dealt with.
    given = JSONField(default=dict)  # The files as this run first read them, which a resumed run must go on from.


class MemoryFile(Row):
    """Of a memory that several machines share."""

    memory = CharField()
    name = CharField()
    stamp = CharField()  # Changes whenever the text does.
    text = TextField()

    class Meta:
        primary_key = CompositeKey("memory", "name")

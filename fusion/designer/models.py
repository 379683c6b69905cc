"""The editor's side of a workflow. Nothing here is ever run: tasks take their graphs from the library."""

import time

from peewee import BooleanField, CharField, CompositeKey, DoubleField, IntegerField, JSONField, TextField

from fusion.store.database import Row


class WorkflowDraft(Row):
    id = CharField(primary_key=True)  # The workflow's.
    position = IntegerField(default=0)  # The revision that is shown. Undo and redo move it.
    deleted = BooleanField(default=False)
    updated_at = DoubleField(default=time.time)
    typed = JSONField(default=list)  # Commands that a person wrote in a form. Saving approves those that remain.
    base = TextField(default="")  # The saved graph that it started from, if there was one.


class WorkflowRevision(Row):
    workflow = CharField()
    number = IntegerField()
    graph = TextField()

    class Meta:
        primary_key = CompositeKey("workflow", "number")

"""Workflows that are being edited, and the revisions that undo goes back to."""

from peewee import (
    BooleanField,
    CharField,
    CompositeKey,
    Database,
    DoubleField,
    IntegerField,
    JSONField,
    Model,
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class WorkflowDraft(Model):
        id = CharField(primary_key=True)
        position = IntegerField()
        deleted = BooleanField()
        updated_at = DoubleField()
        typed = JSONField()
        base = TextField()

        class Meta:
            legacy_table_names = False

    class WorkflowRevision(Model):
        workflow = CharField()
        number = IntegerField()
        graph = TextField()

        class Meta:
            legacy_table_names = False
            primary_key = CompositeKey("workflow", "number")

    with db.bind_ctx([WorkflowDraft, WorkflowRevision]):
        db.create_tables([WorkflowDraft, WorkflowRevision])

"""Attachments, task documents and refinements."""

from peewee import (
    BlobField,
    BooleanField,
    CharField,
    Database,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    Model,
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class Frozen(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Task(Frozen):
        id = CharField(primary_key=True)

    class Content(Frozen):
        digest = CharField(primary_key=True)
        thumbnail = BlobField(null=True)
        data = BlobField()

    class Attachment(Frozen):
        task = ForeignKeyField(Task, index=False)
        name = CharField()
        kind = CharField()
        media_type = CharField()
        size = IntegerField()
        content = ForeignKeyField(Content)
        at = DoubleField()
        with_message = BooleanField()
        removed = BooleanField()

        class Meta:
            indexes = ((("task", "name"), True),)

    class DocumentRevision(Frozen):
        task = ForeignKeyField(Task, index=False)
        key = CharField()
        number = IntegerField()
        author = CharField()
        at = DoubleField()
        size = IntegerField()
        text = TextField()

        class Meta:
            indexes = ((("task", "key", "number"), True),)

    class Refinement(Frozen):
        task = ForeignKeyField(Task, primary_key=True)
        original = ForeignKeyField(Task, backref="+")

    db.create_tables([Content, Attachment, DocumentRevision, Refinement])

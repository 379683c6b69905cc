"""Receivers of notices, and their recent deliveries."""

from peewee import (
    AutoField,
    BooleanField,
    CharField,
    Database,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    Model,
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class Project(Model):
        id = AutoField()

    class Receiver(Model):
        id = CharField(primary_key=True)
        name = TextField()
        kind = CharField()
        service = TextField()
        masked = TextField()
        project = ForeignKeyField(Project, null=True)
        events = JSONField()
        paused = BooleanField()
        created_at = DoubleField()
        problem = TextField()
        failing_since = DoubleField(null=True)

        class Meta:
            database = db
            table_name = "receiver"

    class NoticeDelivery(Model):
        id = CharField(primary_key=True)
        receiver = ForeignKeyField(Receiver, on_delete="CASCADE")
        event_ids = JSONField()
        summary = TextField()
        state = CharField()
        tries = IntegerField()
        problem = TextField()
        at = DoubleField()

        class Meta:
            database = db
            table_name = "notice_delivery"
            legacy_table_names = False

    db.create_tables([Receiver, NoticeDelivery])

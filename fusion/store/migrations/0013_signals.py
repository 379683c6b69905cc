"""Trusted senders, their deliveries and their incidents."""

from peewee import (
    BigIntegerField,
    BlobField,
    CharField,
    Database,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    Model,
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class Base(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Project(Base):
        pass

    class Task(Base):
        id = CharField(primary_key=True)

    class SignalTrust(Base):
        project = ForeignKeyField(Project, index=False)
        provider = CharField()

        class Meta:
            indexes = ((("project", "provider"), True),)

    class SignalReceipt(Base):
        digest = CharField(primary_key=True)
        task_id = CharField(null=True)

    class SignalDelivery(Base):
        project = ForeignKeyField(Project)
        provider = CharField()
        receipt = CharField(index=True)
        incident = CharField(index=True)
        received_at = DoubleField()
        replayed_at = DoubleField(null=True)
        copies = IntegerField()
        size = IntegerField()
        outcome = CharField()
        task_id = CharField(null=True)
        event = TextField()
        title = TextField()
        result = TextField()
        body = BlobField()

        class Meta:
            indexes = ((("project", "provider", "id"), False), (("outcome", "project"), False))

    class SignalIncident(Base):
        key = CharField(index=True)
        task = ForeignKeyField(Task, unique=True)
        times = IntegerField()
        fired_at = DoubleField()
        resolved_at = DoubleField(null=True)
        level = IntegerField()
        run = BigIntegerField()

    db.create_tables([SignalTrust, SignalReceipt, SignalDelivery, SignalIncident])

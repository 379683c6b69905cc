"""Chats with standing agents, and the files of imported companies."""

from peewee import (
    AutoField,
    BlobField,
    BooleanField,
    CompositeKey,
    Database,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    Model,
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class Row(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Agent(Row):
        id = AutoField()

    class Chat(Row):
        id = AutoField()
        project_id = IntegerField(index=True)
        agent = ForeignKeyField(Agent, index=False)
        task_id = TextField()
        chain_id = IntegerField(index=True)
        answered = IntegerField()
        answered_at = DoubleField()
        archived = BooleanField()
        created_at = DoubleField()
        title = TextField()

    class CompanyFile(Row):
        project_id = IntegerField()
        path = TextField()
        data = BlobField()

        class Meta:
            primary_key = CompositeKey("project_id", "path")

    db.create_tables([Chat, CompanyFile])

"""Memory's earlier versions, notes and jobs."""

from peewee import AutoField, BooleanField, CharField, Database, DoubleField, IntegerField, JSONField, Model, TextField


def up(migrator: object, db: Database) -> None:
    class Version(Model):
        id = AutoField()
        memory = CharField()
        file = CharField()
        at = DoubleField()
        replaced_by = CharField()
        size = IntegerField()
        text = TextField()

        class Meta:
            database = db
            table_name = "memory_version"
            legacy_table_names = False
            indexes = ((("memory", "file", "id"), False),)

    class Note(Model):
        id = AutoField()
        project_id = IntegerField()
        fingerprint = CharField()
        task_id = CharField(index=True)
        role = CharField()
        at = DoubleField()
        written = BooleanField()
        problem = TextField()
        text = TextField()

        class Meta:
            database = db
            table_name = "memory_note"
            legacy_table_names = False
            indexes = ((("project_id", "fingerprint"), True), (("project_id", "written"), False))

    class Chore(Model):
        subject = CharField(primary_key=True)
        scheduled = BooleanField()
        done_at = DoubleField(null=True)
        outcome = TextField()
        seen = JSONField()
        given = JSONField()

        class Meta:
            database = db
            table_name = "memory_chore"

    db.create_tables([Version, Note, Chore])

"""What gave rise to a task."""

from peewee import CharField, Database, ForeignKeyField, IntegerField, Model, TextField


def up(migrator: object, db: Database) -> None:
    class Task(Model):
        id = CharField(primary_key=True)

    class Origin(Model):
        task = ForeignKeyField(Task, primary_key=True)
        project_id = IntegerField()
        source = CharField()
        key = TextField()
        label = TextField()
        link = TextField()

        class Meta:
            database = db
            table_name = "origin"
            indexes = ((("project_id", "source", "key"), True),)

    db.create_tables([Origin])

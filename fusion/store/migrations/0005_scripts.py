"""Saved scripts."""

from peewee import CharField, Database, ForeignKeyField, Model, TextField


def up(migrator: object, db: Database) -> None:
    class Project(Model):
        class Meta:
            database = db
            table_name = "project"

    class Script(Model):
        project = ForeignKeyField(Project)
        name = CharField()
        command = TextField()

        class Meta:
            database = db
            table_name = "script"
            indexes = ((("project", "name"), True),)

    db.create_tables([Script])

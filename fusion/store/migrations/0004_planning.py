"""Consultations, interviews, to-do lists and imported rows."""

from peewee import (
    BooleanField,
    CharField,
    CompositeKey,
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
        pass

    class Task(Model):
        id = CharField(primary_key=True)

    class Consultation(Model):
        subject = CharField(primary_key=True)
        kind = CharField()
        project_id = IntegerField()
        model_lane = CharField()
        request = IntegerField()
        spending_since = DoubleField()
        ask = CharField(null=True, index=True)
        reason = TextField()
        failed_at = DoubleField()

    class Interview(Model):
        project = ForeignKeyField(Project)
        original = ForeignKeyField(Task, null=True)
        paused_original = BooleanField()
        stage = CharField(index=True)
        discarded = BooleanField()
        since = DoubleField()
        most_questions = IntegerField()
        enough = BooleanField()
        asked = IntegerField()
        round = IntegerField()
        tasks = JSONField()
        priority = CharField()
        title = TextField()
        description = TextField()
        idea = TextField()
        questions = JSONField()
        subtasks = JSONField()

    class TodoList(Model):
        project = ForeignKeyField(Project)
        name = TextField()
        deleted = BooleanField()

        class Meta:
            legacy_table_names = False

    class Todo(Model):
        list = ForeignKeyField(TodoList)
        position = IntegerField()
        done = BooleanField()
        deleted = BooleanField()
        task = ForeignKeyField(Task, null=True)
        interview = ForeignKeyField(Interview, null=True)
        text = TextField()

    class ImportedRow(Model):
        project = ForeignKeyField(Project, index=False)
        digest = CharField()
        task = ForeignKeyField(Task)

        class Meta:
            legacy_table_names = False
            primary_key = CompositeKey("project", "digest")

    models = [Consultation, Interview, TodoList, Todo, ImportedRow]
    with db.bind_ctx(models):
        db.create_tables(models)

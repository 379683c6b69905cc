"""Insights and their runs."""

from peewee import (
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
        pass

    class Task(Model):
        id = CharField(primary_key=True)

    class Insight(Model):
        project = ForeignKeyField(Project, index=False)
        status = CharField()
        category = CharField()
        impact = CharField()
        task = ForeignKeyField(Task, null=True)
        times_found = IntegerField()
        first_found_at = DoubleField()
        last_found_at = DoubleField()
        fingerprints = JSONField()
        files = JSONField()
        tasks = JSONField()
        quotes = JSONField()
        title = TextField()
        suggestion = TextField()
        detail = TextField()

        class Meta:
            database = db
            table_name = "insight"
            indexes = ((("project", "status", "category"), False),)

    class InsightRun(Model):
        project = ForeignKeyField(Project)
        scheduled = BooleanField()
        outcome = CharField(null=True, index=True)
        started_at = DoubleField()
        ended_at = DoubleField(null=True)
        basis = CharField()
        added = JSONField()
        repeated = JSONField()
        dropped = IntegerField()
        focus = TextField()
        summary = TextField()

        class Meta:
            database = db
            table_name = "insight_run"
            legacy_table_names = False

    db.create_tables([Insight, InsightRun])

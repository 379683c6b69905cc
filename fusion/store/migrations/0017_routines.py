"""Routines, their runs, and the deliveries that they have acted on."""

from peewee import (
    AutoField,
    BlobField,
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
    class Row(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Project(Row):
        id = AutoField()

    class Routine(Row):
        id = AutoField()
        project = ForeignKeyField(Project)
        name = TextField()
        trigger = CharField()
        expression = TextField()
        timezone = CharField()
        secret_name = CharField()
        overlap = CharField()
        missed_runs = CharField()
        enabled = BooleanField()
        trusted = BooleanField()
        deleted = BooleanField()
        failed_run_id = IntegerField(null=True, index=True)
        steps = JSONField()

    class RoutineRun(Row):
        id = AutoField()
        routine = ForeignKeyField(Routine)
        trigger = CharField()
        status = CharField()
        has_turn = BooleanField()
        times = IntegerField()
        created_at = DoubleField()
        scheduled_for = DoubleField(null=True)
        started_at = DoubleField(null=True)
        ended_at = DoubleField(null=True)
        commit = CharField(null=True)
        reason = TextField()
        payload = BlobField()

    class RoutineStep(Row):
        id = AutoField()
        run = ForeignKeyField(RoutineRun, on_delete="CASCADE")
        number = IntegerField()
        status = CharField()
        launched = BooleanField()
        started_at = DoubleField(null=True)
        ended_at = DoubleField(null=True)
        task_id = CharField(null=True)
        definition = JSONField()
        reason = TextField()
        output = TextField()

    class RoutineDelivery(Row):
        id = AutoField()
        routine = ForeignKeyField(Routine)
        digest = CharField()
        run_id = IntegerField()

        class Meta:
            indexes = ((("routine", "digest"), True),)

    db.create_tables([Routine, RoutineRun, RoutineStep, RoutineDelivery])

"""Missions, their parts and their tasks. An interview can now end in something other than tasks."""

from peewee import (
    BigIntegerField,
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

    class Mission(Model):
        project = ForeignKeyField(Project)
        created_at = DoubleField()
        started = BooleanField()
        autopilot = BooleanField()
        paused = BooleanField()
        archived = BooleanField()
        budget_dollars = DoubleField()
        budget_tokens = BigIntegerField()
        workflow_id = CharField()
        refusal = TextField()
        told_complete = BooleanField()
        asked_at = DoubleField(index=True)
        asked = JSONField()
        title = TextField()
        description = TextField()

        class Meta:
            database = db
            table_name = "mission"

    class MissionPart(Model):
        mission = ForeignKeyField(Mission)
        parent_id = IntegerField(null=True)
        level = CharField()
        position = IntegerField()
        removed = BooleanField()
        started = BooleanField()
        built_elsewhere = BooleanField()
        round = IntegerField()
        most_fixes = IntegerField()
        title = TextField()
        criteria = JSONField()
        accepted = JSONField()
        description = TextField()

        class Meta:
            database = db
            table_name = "mission_part"
            legacy_table_names = False

    class MissionTask(Model):
        task = ForeignKeyField(Task, primary_key=True)
        mission = ForeignKeyField(Mission)
        part = ForeignKeyField(MissionPart)
        purpose = CharField()
        excused = TextField()
        withdrawn = BooleanField()
        basis = CharField()
        commit = CharField()
        verdicts = JSONField()
        findings = JSONField()

        class Meta:
            database = db
            table_name = "mission_task"
            legacy_table_names = False

    db.create_tables([Mission, MissionPart, MissionTask])
    db.execute_sql("""ALTER TABLE "interview" ADD COLUMN "aim" VARCHAR(255) NOT NULL DEFAULT 'task'""")
    db.execute_sql("""ALTER TABLE "interview" ADD COLUMN "became" TEXT NOT NULL DEFAULT ''""")

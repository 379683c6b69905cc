"""Schedules."""

from peewee import CharField, Database, DoubleField, IntegerField, Model


def up(migrator: object, db: Database) -> None:
    class Schedule(Model):
        key = CharField(primary_key=True)
        action = CharField(index=True)
        subject = CharField()
        project_id = IntegerField(null=True)
        cron = CharField()
        timezone = CharField()
        catch_up = IntegerField()
        due_at = DoubleField()

        class Meta:
            database = db
            table_name = "schedule"

    db.create_tables([Schedule])

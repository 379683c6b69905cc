"""Research runs, their sources and their saved exports."""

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

    class Table(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class ResearchRun(Table):
        project = ForeignKeyField(Project)
        status = CharField()
        phase = CharField(null=True)
        round = IntegerField()
        seconds = DoubleField()
        attempt = IntegerField()
        retry_of = IntegerField(null=True, index=True)
        refused = BooleanField()
        deleted = BooleanField()
        asked_by = CharField(null=True, index=True)
        created_at = DoubleField()
        ended_at = DoubleField(null=True)
        providers = JSONField()
        tags = JSONField()
        searches = JSONField()
        reason = TextField()
        query = TextField()
        summary = TextField()
        findings = JSONField()

    class ResearchSource(Table):
        run = ForeignKeyField(ResearchRun, index=False)
        number = IntegerField()
        provider = CharField()
        private = BooleanField()
        status = CharField()
        size = IntegerField()
        url = TextField()
        title = TextField()
        error = TextField()
        text = TextField()

        class Meta:
            indexes = ((("run", "number"), True),)

    class ResearchExport(Table):
        run = ForeignKeyField(ResearchRun)
        format = CharField()
        created_at = DoubleField()
        content = TextField()

    db.create_tables([ResearchRun, ResearchSource, ResearchExport])

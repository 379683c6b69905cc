"""Connections to GitHub and GitLab, their issues, and pull requests."""

from peewee import (
    AutoField,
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
    class Table(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Project(Table):
        id = AutoField()

    class Task(Table):
        id = CharField(primary_key=True)

    class ForgeConnection(Table):
        project = ForeignKeyField(Project, primary_key=True)
        provider = CharField()
        url = TextField()
        repository = TextField()
        remote = TextField()
        account = TextField()
        token_source = TextField()
        label = TextField()
        trust_label = BooleanField()
        problem = TextField()
        is_stuck = BooleanField()
        quiet_looks = IntegerField()
        listed_at = DoubleField()

    class ForgeIssue(Table):
        project_id = IntegerField()
        number = IntegerField()
        title = TextField()
        author = TextField()
        labels = JSONField()
        url = TextField()
        body = TextField()

        class Meta:
            primary_key = CompositeKey("project_id", "number")

    class PullRequest(Table):
        task = ForeignKeyField(Task, primary_key=True)
        project_id = IntegerField()
        provider = CharField()
        place = TextField()
        branch = TextField()
        pushed = CharField()
        pushed_at = DoubleField()
        number = IntegerField(null=True)
        url = TextField()
        state = CharField()
        checks = JSONField()
        reviews = JSONField()
        unheard = IntegerField()
        digest = CharField()

        class Meta:
            indexes = ((("project_id", "state"), False),)

    db.create_tables([ForgeConnection, ForgeIssue, PullRequest])

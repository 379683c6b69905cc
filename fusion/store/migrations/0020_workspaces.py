"""Projects of several repositories, and what a task lands in each."""

from peewee import AutoField, BooleanField, CharField, Database, ForeignKeyField, Model, SqliteDatabase, TextField


def up(migrator: object, db: Database) -> None:
    class Project(Model):
        id = AutoField()

    class Task(Model):
        id = CharField(primary_key=True)

    class Member(Model):
        id = AutoField()
        project = ForeignKeyField(Project, index=False)
        path = TextField()
        target_branch = TextField()

        class Meta:
            indexes = ((("project", "path"), True),)

    class Share(Model):
        id = AutoField()
        task = ForeignKeyField(Task, index=False)
        repository = TextField()
        branch = TextField()
        commit = CharField()
        before = CharField()
        after = CharField()
        landed = BooleanField()
        shown_in = CharField(null=True)

        class Meta:
            indexes = ((("task", "repository"), True),)

    with db.bind_ctx([Member, Share]):
        db.create_tables([Member, Share])
    boolean = "INTEGER" if isinstance(db, SqliteDatabase) else "BOOLEAN"
    db.execute_sql(f'ALTER TABLE "project" ADD COLUMN "is_workspace" {boolean} NOT NULL DEFAULT FALSE')
    db.execute_sql("""ALTER TABLE "review" ADD COLUMN "by_repository" TEXT NOT NULL DEFAULT '{}'""")

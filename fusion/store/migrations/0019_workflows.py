"""The user's own workflows, and what a task chooses within one."""

from peewee import CharField, Database, DoubleField, Model, SqliteDatabase, TextField


def up(migrator: object, db: Database) -> None:
    class Workflow(Model):
        id = CharField(primary_key=True)
        updated_at = DoubleField()
        graph = TextField()

    class ApprovedCommand(Model):
        digest = CharField(primary_key=True)

        class Meta:
            legacy_table_names = False

    with db.bind_ctx([Workflow, ApprovedCommand]):
        db.create_tables([Workflow, ApprovedCommand])
    boolean = "INTEGER" if isinstance(db, SqliteDatabase) else "BOOLEAN"
    db.execute_sql(f'ALTER TABLE "task" ADD COLUMN "fast" {boolean} NOT NULL DEFAULT FALSE')
    db.execute_sql("""ALTER TABLE "task" ADD COLUMN "groups" TEXT NOT NULL DEFAULT '[]'""")
    db.execute_sql("""ALTER TABLE "task" ADD COLUMN "fields" TEXT NOT NULL DEFAULT '{}'""")
    db.execute_sql("""ALTER TABLE "review" ADD COLUMN "label" VARCHAR(255) NOT NULL DEFAULT ''""")

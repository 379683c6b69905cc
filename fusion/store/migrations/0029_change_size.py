"""The size of a task's change, for its card."""

from peewee import Database


def up(migrator: object, db: Database) -> None:
    db.execute_sql("""ALTER TABLE "task" ADD COLUMN "size" TEXT NOT NULL DEFAULT '{}'""")

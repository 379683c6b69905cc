"""Attachments that a node of the workflow makes, and replaces."""

from peewee import Database


def up(migrator: object, db: Database) -> None:
    db.execute_sql("""ALTER TABLE "attachment" ADD COLUMN "made_by" VARCHAR(255) NOT NULL DEFAULT ''""")

"""The board's index learns of workflows, and an interview keeps the workflow that its tasks are to have."""

from peewee import Database


def up(migrator: object, db: Database) -> None:
    db.execute_sql('DROP INDEX "task_project_id_deleted_column_weight_entered_at_number"')
    columns = '"project_id", "deleted", "column", "workflow", "weight", "entered_at", "number", "entered_for"'
    db.execute_sql(f'CREATE INDEX "task_board" ON "task" ({columns})')
    db.execute_sql("""ALTER TABLE "interview" ADD COLUMN "within" TEXT NOT NULL DEFAULT '{}'""")

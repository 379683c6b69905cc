"""When the user last looked, and indexes for what needs them and what landed since."""

from peewee import Database, DoubleField, IntegerField, Model


def up(migrator: object, db: Database) -> None:
    class Visit(Model):
        id = IntegerField(primary_key=True)
        latest = DoubleField()
        since = DoubleField()

        class Meta:
            database = db
            table_name = "visit"

    db.create_tables([Visit])
    for column in ("ask", "filed_by", "arrived_at"):
        db.execute_sql(f'CREATE INDEX "task_{column}" ON "task" ("{column}")')

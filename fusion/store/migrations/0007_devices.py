"""Signed-in browsers, the code that pairs one, and an index for following the event log by kind."""

from peewee import BooleanField, CharField, Database, DoubleField, IntegerField, Model, TextField


def up(migrator: object, db: Database) -> None:
    class Device(Model):
        id = CharField(primary_key=True)
        name = TextField()
        token_mark = CharField()
        created_at = DoubleField()
        seen_at = DoubleField()
        push = BooleanField(default=False)
        push_problem = TextField(default="")

        class Meta:
            database = db
            table_name = "device"

    class PairingCode(Model):
        digest = CharField(primary_key=True)
        expires_at = DoubleField()
        wrong_guesses = IntegerField(default=0)

        class Meta:
            database = db
            table_name = "pairing_code"

    db.create_tables([Device, PairingCode])
    db.execute_sql('CREATE INDEX "event_kind_id" ON "event" ("kind", "id")')

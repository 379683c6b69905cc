"""Running totals for the budgets, and what a conversation stores about fallback, overflow and circles."""

from typing import Any

from peewee import (
    BigIntegerField,
    BooleanField,
    CharField,
    CompositeKey,
    Database,
    DoubleField,
    IntegerField,
    JSONField,
    Model,
    TextField,
)


def up(migrator: Any, db: Database) -> None:
    class DailySpend(Model):
        day = CharField()
        project_id = IntegerField()
        calls = IntegerField()
        unpriced_calls = IntegerField()
        dollars = DoubleField()
        tokens = BigIntegerField()

        class Meta:
            database = db
            table_name = "daily_spend"
            primary_key = CompositeKey("day", "project_id")

    class ModelRefusal(Model):
        digest = CharField(primary_key=True)
        until = DoubleField()
        cause = TextField()

        class Meta:
            database = db
            table_name = "model_refusal"

    class Shortfall(Model):
        subject = CharField(primary_key=True)
        project_id = IntegerField(index=True)
        dollars = DoubleField()
        tokens = BigIntegerField()
        until = DoubleField()

        class Meta:
            database = db
            table_name = "shortfall"

    db.create_tables([DailySpend, ModelRefusal, Shortfall])

    migrator.migrate(
        migrator.add_column("model_call", "estimated", BooleanField(default=False)),
        migrator.add_column("conversation", "stand_in", CharField(default="")),
        migrator.add_column("conversation", "call_shown", BooleanField(default=False)),
        migrator.add_column("conversation", "remedies", IntegerField(default=0)),
        migrator.add_column("conversation", "fresh_starts", IntegerField(default=0)),
        migrator.add_column("conversation", "reductions", IntegerField(default=0)),
    )
    for column in ("trail", "warned_of"):  # The migrator cannot fill a column with a list.
        migrator.migrate(migrator.add_column("conversation", column, JSONField(null=True)))
        db.execute_sql(f"UPDATE conversation SET {column} = '[]'")
        migrator.migrate(migrator.add_not_null("conversation", column))

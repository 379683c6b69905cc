"""Running totals of usage, measures of landed tasks, and providers' rate limits."""

from peewee import BigIntegerField, BooleanField, CharField, CompositeKey, Database, DoubleField, IntegerField, Model


def up(migrator: object, db: Database) -> None:
    class LandedTask(Model):
        task_id = CharField(primary_key=True)
        project_id = IntegerField()
        at = DoubleField()
        model = CharField()
        first_pass = BooleanField()
        seconds = DoubleField()
        calls = IntegerField()
        unpriced_calls = IntegerField()
        dollars = DoubleField()

        class Meta:
            database = db
            table_name = "landed_task"
            indexes = ((("project_id", "at"), False),)

    class RateWindow(Model):
        provider = CharField()
        model = CharField()
        name = CharField()
        used = DoubleField()
        limit = BigIntegerField(null=True)
        remaining = BigIntegerField(null=True)
        resets_at = DoubleField(null=True)
        seen_at = DoubleField()

        class Meta:
            database = db
            table_name = "rate_window"
            primary_key = CompositeKey("provider", "model", "name")

    class UsageTotal(Model):
        project_id = IntegerField()
        aspect = CharField()
        day = CharField()
        name = CharField()
        calls = IntegerField()
        unpriced_calls = IntegerField()
        dollars = DoubleField()
        input_tokens = BigIntegerField()
        cache_read_tokens = BigIntegerField()
        output_tokens = BigIntegerField()

        class Meta:
            database = db
            table_name = "usage_total"
            primary_key = CompositeKey("project_id", "aspect", "day", "name")

    db.create_tables([LandedTask, RateWindow, UsageTotal])

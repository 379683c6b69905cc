"""The first schema. The models are frozen copies: later changes go in later files."""

import time

from peewee import (
    BigIntegerField,
    BooleanField,
    CharField,
    CompositeKey,
    Database,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    Model,
    SqliteDatabase,
    TextField,
)

# SQLite's full-text index over tasks, kept in step by triggers. Tasks are never deleted from their table.
SEARCH = (
    """CREATE VIRTUAL TABLE task_words USING fts5(
        title, description, content=task, content_rowid=number, tokenize='unicode61 remove_diacritics 2')""",
    """CREATE TRIGGER task_words_insert AFTER INSERT ON task BEGIN
        INSERT INTO task_words(rowid, title, description) VALUES (new.number, new.title, new.description);
    END""",
    """CREATE TRIGGER task_words_update AFTER UPDATE OF title, description ON task BEGIN
        INSERT INTO task_words(task_words, rowid, title, description)
            VALUES ('delete', old.number, old.title, old.description);
        INSERT INTO task_words(rowid, title, description) VALUES (new.number, new.title, new.description);
    END""",
)

# The same for PostgreSQL. Punctuation becomes spaces, or its parser would keep paths and addresses in one piece.
SEARCH_ON_POSTGRESQL = (
    """CREATE FUNCTION fusion_fold(text) RETURNS text LANGUAGE sql IMMUTABLE
        RETURN replace(replace(lower($1 COLLATE "default"), 'ß', 'ss'), 'ς', 'σ')""",  # noqa: RUF001
    r"""CREATE FUNCTION fusion_plain(text) RETURNS text LANGUAGE sql IMMUTABLE
        RETURN normalize(regexp_replace(normalize(fusion_fold($1), NFD), '[\u0300-\u036f]', '', 'g'), NFC)""",
    r"""CREATE FUNCTION fusion_words(text) RETURNS tsvector LANGUAGE sql IMMUTABLE
        RETURN to_tsvector('simple', regexp_replace(
            fusion_plain(left($1, 150000)), '[\u0001-/:-@[-`{-\u00bf\u2000-\u2bff]+', ' ', 'g'))""",
    "CREATE TABLE task_words (number bigint PRIMARY KEY, words tsvector NOT NULL)",
    "CREATE INDEX task_words_words ON task_words USING gin (words)",
    """CREATE FUNCTION task_words_follow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO task_words
            VALUES (new.number, setweight(fusion_words(new.title), 'A') || fusion_words(new.description))
            ON CONFLICT (number) DO UPDATE SET words = excluded.words;
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER task_words_follow AFTER INSERT OR UPDATE OF title, description ON task
        FOR EACH ROW EXECUTE FUNCTION task_words_follow()""",
)


def up(migrator: object, db: Database) -> None:
    class Project(Model):
        name = CharField()
        path = TextField(unique=True)
        git_dir = TextField()
        default_branch = TextField()
        push_problem = TextField(default="")
        push_tries = IntegerField(default=0)
        removed = BooleanField(default=False)

        class Meta:
            database = db
            table_name = "project"

    db.create_tables([Project])

    class Task(Model):
        id = CharField(primary_key=True)
        number = IntegerField(unique=True)
        project = ForeignKeyField(Project, index=False)
        title = TextField(default="")
        priority = CharField(default="normal")
        filed_by = CharField(null=True)
        reverts = CharField(index=True, null=True)
        merges = CharField(index=True, null=True)
        entered_for = CharField(index=True, null=True)
        race = JSONField(default=list)
        choices = JSONField(default=dict)
        created_at = DoubleField(default=time.time)
        workflow = CharField()
        cursor = CharField()
        visit = IntegerField(default=0)
        arrived_at = DoubleField(default=0)
        ask = CharField(null=True)
        reason = TextField(default="")
        retry_at = CharField(null=True)
        paused = BooleanField(default=False)
        has_turn = BooleanField(default=False)
        fixing_conflicts = BooleanField(default=False)
        committing = BooleanField(default=False)
        outcome = CharField(null=True)
        commit = CharField(null=True)
        archived = BooleanField(default=False)
        deleted = BooleanField(default=False)
        column = CharField()
        watched = BooleanField(default=False)
        weight = IntegerField(default=0)
        entered_at = DoubleField(default=0)
        updated_at = DoubleField(default=0)
        head = CharField(null=True)
        base = CharField(null=True)
        start_anew = BooleanField(default=False)
        seen_tip = CharField(default="")
        candidate = CharField(null=True)
        spending_since = DoubleField(default=0)
        step = IntegerField(default=0)
        scope = JSONField(default=list)
        flags = JSONField(default=list)
        spent = JSONField(default=dict)
        context = JSONField(default=dict)
        plan = JSONField(null=True)
        description = TextField()

        class Meta:
            database = db
            table_name = "task"
            indexes = (
                (("project", "deleted", "column", "weight", "entered_at", "number"), False),
                (("project", "has_turn"), False),
                (("project", "watched"), False),
            )

    db.create_tables([Task])

    class Check(Model):
        at = DoubleField(default=time.time)
        task = ForeignKeyField(Task)
        purpose = CharField()
        tree = CharField(index=True)
        clean = BooleanField()
        recipe = CharField()
        together_with = JSONField()
        passed = BooleanField()
        ending = CharField()
        seconds = DoubleField()
        command = TextField()
        output = TextField()

        class Meta:
            database = db
            table_name = "check"

    db.create_tables([Check])

    class Conversation(Model):
        subject = CharField()
        key = CharField()
        first_turn = IntegerField(default=0)
        heard = IntegerField(default=0)
        stand_in = CharField(default="")
        call_shown = BooleanField(default=False)
        session = TextField(default="")
        unsent = TextField(default="")
        wish = TextField(default="")
        session_dollars = DoubleField(default=0)
        context_tokens = BigIntegerField(default=0)
        request = IntegerField(default=-1)
        calls = IntegerField(default=0)
        misses = IntegerField(default=0)
        outages = IntegerField(default=0)
        remedies = IntegerField(default=0)
        fresh_starts = IntegerField(default=0)
        reductions = IntegerField(default=0)
        trail = JSONField(default=list)
        warned_of = JSONField(default=list)
        result = JSONField(null=True)

        class Meta:
            database = db
            table_name = "conversation"
            indexes = ((("subject", "key"), True),)

    db.create_tables([Conversation])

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

    db.create_tables([DailySpend])

    class Dependency(Model):
        task = ForeignKeyField(Task, index=False)
        needs = ForeignKeyField(Task)

        class Meta:
            database = db
            table_name = "dependency"
            primary_key = CompositeKey("task", "needs")

    db.create_tables([Dependency])

    class Entry(Model):
        at = DoubleField(default=time.time)
        subject = CharField()
        role = CharField()
        kind = CharField()
        title = TextField(default="")
        text = TextField()

        class Meta:
            database = db
            table_name = "entry"
            indexes = ((("subject", "id"), False),)

    db.create_tables([Entry])

    class Event(Model):
        at = DoubleField(default=time.time)
        project_id = IntegerField(index=True, null=True)
        subject = CharField()
        area = CharField()
        kind = CharField()
        actor = CharField()
        run = CharField(index=True, null=True)
        phase = CharField(null=True)
        data = JSONField()
        text = TextField()

        class Meta:
            database = db
            table_name = "event"
            indexes = (
                (("subject", "id"), False),
                (("subject", "area", "id"), False),
                (("actor",), False),
                (("phase",), False),
                (("area", "id", "actor", "phase", "project_id"), False),
            )

    db.create_tables([Event])

    class Job(Model):
        kind = CharField()
        subject = CharField(index=True)
        project_id = IntegerField(null=True)
        phase = CharField(default="")
        lane = CharField(default="")
        need = CharField(default="")
        blocked = BooleanField(default=False)
        rank = BigIntegerField(default=0)
        run_at = DoubleField(index=True, default=0)
        attempt = CharField(index=True, null=True)
        lease_until = DoubleField(null=True)
        lost_leases = IntegerField(default=0)
        activity = TextField(default="")
        guest = TextField(default="")

        class Meta:
            database = db
            table_name = "job"
            indexes = (
                (("kind", "blocked", "project_id", "lane", "rank"), False),
                (("kind", "blocked", "run_at"), False),
            )

    db.create_tables([Job])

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

    db.create_tables([LandedTask])

    class ModelCall(Model):
        at = DoubleField(default=time.time)
        project_id = IntegerField(null=True)
        subject = CharField(index=True)
        role = CharField()
        model = CharField()
        input_tokens = IntegerField()
        output_tokens = IntegerField()
        cache_read_tokens = IntegerField()
        cache_write_tokens = IntegerField()
        cost = DoubleField(null=True)
        estimated = BooleanField(default=False)

        class Meta:
            database = db
            table_name = "model_call"

    db.create_tables([ModelCall])

    class ModelRefusal(Model):
        digest = CharField(primary_key=True)
        until = DoubleField()
        cause = TextField()

        class Meta:
            database = db
            table_name = "model_refusal"

    db.create_tables([ModelRefusal])

    class ProviderBackoff(Model):
        provider = CharField(primary_key=True)
        until = DoubleField()
        strikes = IntegerField()
        cause = TextField()

        class Meta:
            database = db
            table_name = "provider_backoff"

    db.create_tables([ProviderBackoff])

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

    db.create_tables([RateWindow])

    class Review(Model):
        at = DoubleField(default=time.time)
        task = ForeignKeyField(Task, index=False)
        visit = IntegerField()
        commit = CharField(null=True)
        verdict = CharField()
        notes = TextField()

        class Meta:
            database = db
            table_name = "review"
            indexes = ((("task", "visit"), True),)

    db.create_tables([Review])

    class Secret(Model):
        name = CharField(primary_key=True)
        sealed = TextField()

        class Meta:
            database = db
            table_name = "secret"

    db.create_tables([Secret])

    class Setting(Model):
        scope = IntegerField()
        key = CharField()
        value = JSONField()

        class Meta:
            database = db
            table_name = "setting"
            primary_key = CompositeKey("scope", "key")

    db.create_tables([Setting])

    class Shortfall(Model):
        subject = CharField(primary_key=True)
        project_id = IntegerField(index=True)
        dollars = DoubleField()
        tokens = BigIntegerField()
        until = DoubleField()

        class Meta:
            database = db
            table_name = "shortfall"

    db.create_tables([Shortfall])

    class Snapshot(Model):
        digest = CharField(primary_key=True)
        graph = JSONField()

        class Meta:
            database = db
            table_name = "snapshot"

    db.create_tables([Snapshot])

    class Turn(Model):
        conversation = ForeignKeyField(Conversation)
        message = TextField()

        class Meta:
            database = db
            table_name = "turn"

    db.create_tables([Turn])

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

    db.create_tables([UsageTotal])

    for statement in SEARCH if isinstance(db, SqliteDatabase) else SEARCH_ON_POSTGRESQL:
        db.execute_sql(statement)

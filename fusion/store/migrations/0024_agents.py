"""Standing agents, their heartbeats, mail and approvals, and whose a task and a model call are."""

from peewee import (
    AutoField,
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
    TextField,
)


def up(migrator: object, db: Database) -> None:
    class Row(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Project(Row):
        id = AutoField()

    class Task(Row):
        id = CharField(primary_key=True)

    class Agent(Row):
        id = AutoField()
        project = ForeignKeyField(Project, index=False)
        slug = CharField()
        name = TextField()
        title = TextField()
        icon = CharField()
        role = CharField()
        manager_id = IntegerField(null=True)
        model = CharField()
        schedule = CharField()
        budget_dollars = DoubleField()
        budget_tokens = BigIntegerField()
        budget_period = CharField()
        paused = BooleanField()
        deleted = BooleanField()
        run_id = IntegerField(null=True, index=True)
        looked_at = DoubleField()
        created_at = DoubleField()
        permissions = JSONField()
        skills = JSONField()
        soul = TextField()
        instructions = TextField()

        class Meta:
            indexes = ((("project", "slug"), True),)

    class AgentSpend(Row):
        payer = CharField()
        day = CharField()
        calls = IntegerField()
        unpriced_calls = IntegerField()
        dollars = DoubleField()
        tokens = BigIntegerField()

        class Meta:
            primary_key = CompositeKey("payer", "day")

    class Chain(Row):
        id = AutoField()
        steps_left = IntegerField()
        is_told = BooleanField()
        cause = TextField()

    class Heartbeat(Row):
        id = AutoField()
        agent = ForeignKeyField(Agent)
        trigger = CharField()
        chain_id = IntegerField(null=True)
        deeds = IntegerField()
        cancelled = BooleanField()
        created_at = DoubleField()
        started_at = DoubleField(null=True)
        ended_at = DoubleField(null=True)
        summary = TextField()
        news = JSONField()

    class Mail(Row):
        id = AutoField()
        project_id = IntegerField(index=True)
        sender = CharField()
        recipient = CharField()
        thread_id = IntegerField(null=True, index=True)
        trigger = CharField()
        chain_id = IntegerField(null=True)
        sent_in = IntegerField(null=True, index=True)
        read_in = IntegerField(null=True, index=True)
        unread = BooleanField()
        sent_at = DoubleField()
        text = TextField()

        class Meta:
            indexes = (
                (("unread", "recipient", "project_id"), False),
                (("project_id", "recipient"), False),
                (("project_id", "sender"), False),
            )

    class Assignment(Row):
        task = ForeignKeyField(Task, primary_key=True)
        delegator_id = IntegerField(null=True, index=True)
        chain_id = IntegerField()
        checked_out_at = DoubleField(null=True)

    class Approval(Row):
        id = AutoField()
        agent = ForeignKeyField(Agent)
        verdict = CharField(index=True)
        task_id = CharField(null=True, index=True)
        visit = IntegerField()
        chain_id = IntegerField(null=True)
        is_spent = BooleanField()
        asked_at = DoubleField()
        decided_at = DoubleField(null=True)
        wants_to = CharField()
        tool = CharField()
        digest = CharField()
        note = TextField()
        result = TextField()
        arguments = TextField()

    db.create_tables([Agent, AgentSpend, Chain, Heartbeat, Mail, Assignment, Approval])
    for table, column in (("task", "assignee"), ("task", "assignee_model"), ("model_call", "payer")):
        db.execute_sql(f"""ALTER TABLE "{table}" ADD COLUMN "{column}" VARCHAR(255) NOT NULL DEFAULT ''""")
    db.execute_sql('CREATE INDEX "task_assignee" ON "task" ("assignee")')

"""Several machines: the nodes, where each project, task and job is, and memories that are kept in the database."""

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


def up(migrator: object, db: Database) -> None:
    class Row(Model):
        class Meta:
            database = db
            legacy_table_names = False

    class Node(Row):
        id = CharField(primary_key=True)
        name = CharField()
        capacity = IntegerField()
        labels = JSONField()
        serves = BooleanField()
        version = CharField()
        draining = BooleanField()
        worker = BigIntegerField(null=True)
        joined_at = DoubleField()
        seen_at = DoubleField()
        refusal = TextField()
        facts = JSONField()

    class Cluster(Row):
        id = IntegerField(primary_key=True)
        key_digest = CharField()

    class MemoryFile(Row):
        memory = CharField()
        name = CharField()
        stamp = CharField()
        text = TextField()

        class Meta:
            primary_key = CompositeKey("memory", "name")

    db.create_tables([Node, Cluster, MemoryFile])
    for table, column, kind, default in (
        ("job", "pin", "VARCHAR(255)", ""),
        ("job", "node", "VARCHAR(255)", ""),
        ("routine_run", "node", "VARCHAR(255)", ""),
        ("task", "pin", "VARCHAR(255)", ""),
        ("task", "machines", "TEXT", "[]"),
        ("project", "home", "VARCHAR(255)", ""),
        ("project", "remote_url", "TEXT", ""),
        ("project", "committer", "TEXT", ""),
        ("project", "pushed", "VARCHAR(255)", ""),
    ):
        db.execute_sql(f"""ALTER TABLE "{table}" ADD COLUMN "{column}" {kind} NOT NULL DEFAULT '{default}'""")

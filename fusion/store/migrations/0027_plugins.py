"""Each project's plugins, and what they store."""

from peewee import (
    AutoField,
    BooleanField,
    CharField,
    CompositeKey,
    Database,
    DoubleField,
    ForeignKeyField,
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

    class Plugin(Row):
        id = AutoField()
        project = ForeignKeyField(Project, index=False)
        slug = CharField()
        source = TextField()
        digest = CharField()
        candidate = CharField()
        enabled = BooleanField()
        generation = CharField()
        is_settled = BooleanField()
        is_loaded = BooleanField()
        reason = TextField()
        error = TextField()
        error_at = DoubleField()
        manifest = JSONField()
        settings = JSONField()
        adds = JSONField()

        class Meta:
            indexes = ((("project", "slug"), True),)

    class PluginValue(Row):
        plugin = ForeignKeyField(Plugin, index=False)
        task_id = CharField()
        key = CharField()
        value = JSONField()

        class Meta:
            primary_key = CompositeKey("plugin", "task_id", "key")

    db.create_tables([Plugin, PluginValue])

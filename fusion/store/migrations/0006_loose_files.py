"""Files that came with an idea."""

from peewee import BlobField, CharField, Database, IntegerField, Model


def up(migrator: object, db: Database) -> None:
    class LooseFile(Model):
        subject = CharField(index=True)
        name = CharField()
        kind = CharField()
        media_type = CharField()
        size = IntegerField()
        thumbnail = BlobField(null=True)
        data = BlobField()

        class Meta:
            legacy_table_names = False

    with db.bind_ctx([LooseFile]):
        db.create_tables([LooseFile])

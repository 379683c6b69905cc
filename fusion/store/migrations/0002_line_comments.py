"""Comments on the lines of a task's diff, and how much of its work the user has seen."""

from peewee import BooleanField, CharField, Database, DoubleField, ForeignKeyField, IntegerField, Model, TextField


def up(migrator: object, db: Database) -> None:
    class Task(Model):
        id = CharField(primary_key=True)

    class Review(Model):
        pass

    class LineComment(Model):
        at = DoubleField()
        task = ForeignKeyField(Task)
        review = ForeignKeyField(Review, null=True, index=False)
        sent_at = DoubleField(null=True)
        dropped = BooleanField()
        side = CharField()
        blob = CharField()
        line = IntegerField()
        path = TextField()
        code = TextField()
        text = TextField()

        class Meta:
            database = db
            table_name = "line_comment"

    class Look(Model):
        task = ForeignKeyField(Task, primary_key=True)
        head = CharField()
        before = CharField(null=True)

        class Meta:
            database = db
            table_name = "look"

    db.create_tables([LineComment, Look])

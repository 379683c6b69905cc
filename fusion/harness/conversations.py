"""A conversation as the model sees it, stored turn by turn so that it can go on after a restart."""

from peewee import AutoField, CharField, ForeignKeyField, IntegerField, JSONField, TextField

from fusion.store.database import Row


class Conversation(Row):
    id = AutoField()
    subject = CharField()
    key = CharField()
    first_turn = IntegerField(default=0)  # Turns before this id are no longer sent.
    heard = IntegerField(default=0)  # The last message from a person that the agent has been given.

    # One conversation can serve several requests, such as "build this" and then "mend that".
    # The fields below belong to the current one.
    request = IntegerField(default=-1)
    calls = IntegerField(default=0)
    misses = IntegerField(default=0)
    outages = IntegerField(default=0)
    result = JSONField(null=True)

    class Meta:
        indexes = ((("subject", "key"), True),)


class Turn(Row):
    id = AutoField()
    conversation = ForeignKeyField(Conversation)
    message = TextField()  # One pydantic-ai message, as JSON.

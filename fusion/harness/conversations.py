"""A conversation as the model sees it, stored turn by turn so that it can go on after a restart."""

from peewee import (
    AutoField,
    BigIntegerField,
    BooleanField,
    CharField,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.store.database import Row


class Conversation(Row):
    id = AutoField()
    subject = CharField()
    key = CharField()
    first_turn = IntegerField(default=0)  # Turns before this id are no longer sent.
    heard = IntegerField(default=0)  # The last message from a person that the agent has been given.
    stand_in = CharField(default="")  # The fallback model, while it is in use.
    call_shown = BooleanField(default=False)  # The first call that has no result is in the transcript already.

    # An ACP agent keeps the turns itself.
    session = TextField(default="")
    unsent = TextField(default="")  # What it has to be told, until it has acted on that.
    wish = TextField(default="")  # The permission that it was stopped to wait for.
    session_dollars = DoubleField(default=0)  # The cost that it last reported.
    context_tokens = BigIntegerField(default=0)

    # One conversation can serve several requests, such as "build this" and then "mend that".
    # The fields below belong to the current one.
    request = IntegerField(default=-1)
    calls = IntegerField(default=0)
    misses = IntegerField(default=0)
    outages = IntegerField(default=0)
    remedies = IntegerField(default=0)  # Those tried against a full context since the model last answered.
    fresh_starts = IntegerField(default=0)
    reductions = IntegerField(default=0)
    trail = JSONField(default=list)  # The latest tool calls, as `circles.step` names them.
    warned_of = JSONField(default=list)  # The steps of circles that the agent has been warned of.
    result = JSONField(null=True)

    class Meta:
        indexes = ((("subject", "key"), True),)

    def begin(self, request: int) -> None:
        """A new request has all its budgets."""
        self.request, self.result, self.trail, self.warned_of = request, None, [], []
        self.calls = self.misses = self.outages = self.remedies = self.fresh_starts = self.reductions = 0

    def begin_session(self, session: str) -> None:
        self.session, self.unsent, self.wish = session, "", ""
        self.heard = self.session_dollars = self.context_tokens = 0


class Turn(Row):
    id = AutoField()
    conversation = ForeignKeyField(Conversation)
    message = TextField()  # One pydantic-ai message, as JSON.

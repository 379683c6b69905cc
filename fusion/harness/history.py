"""A conversation's messages, in memory and in the database. Callers hold the transaction."""

from collections.abc import Sequence

from peewee import fn
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
)

from fusion.harness.conversations import Conversation, Turn


class History:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.messages: list[ModelMessage] = []

    def load(self) -> None:
        """Raises ValueError if what is stored cannot be read."""
        turns = Turn.select().where(Turn.conversation == self.conversation, Turn.id >= self.conversation.first_turn)
        for turn in turns.order_by(Turn.id):
            self._remember(ModelMessagesTypeAdapter.validate_json(turn.message)[0])

    def add(self, message: ModelMessage) -> None:
        stored = ModelMessagesTypeAdapter.dump_json([message]).decode()
        Turn.insert(conversation=self.conversation, message=stored).execute()
        self._remember(message)

    def tell(self, part: ModelRequestPart) -> None:
        self.add(ModelRequest([part]))

    def replace(self, messages: Sequence[ModelMessage]) -> None:
        self.conversation.first_turn = (Turn.select(fn.MAX(Turn.id)).scalar() or 0) + 1
        self.messages = []
        for message in messages:
            self.add(message)

    def start_anew(self) -> None:
        self.replace([])
        self.conversation.heard, self.conversation.call_shown = 0, False

    @property
    def unanswered(self) -> list[ToolCallPart]:
        """Tool calls of the last response that have no result yet."""
        answered: set[str] = set()
        for message in reversed(self.messages):
            if isinstance(message, ModelResponse):
                return [call for call in message.tool_calls if call.tool_call_id not in answered]
            answered.update(part.tool_call_id for part in message.parts if isinstance(part, ToolReturnPart))
        return []

    def _remember(self, message: ModelMessage) -> None:
        # Results are stored one by one, but providers want all of a response's results in one message.
        if isinstance(message, ModelRequest) and self.messages and isinstance(last := self.messages[-1], ModelRequest):
            last.parts = [*last.parts, *message.parts]
        else:
            self.messages.append(message)

"""How large messages are, for when no provider has counted their tokens."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelRequestPart, ModelResponsePart, ToolCallPart

from fusion.harness.budgets import BYTES_A_TOKEN
from fusion.harness.tools import Tool

TOKENS_A_PART = 20  # Its role, its id and the marks around it.


def of_request(instructions: str, messages: Sequence[ModelMessage], tools: Sequence[Tool[Any]]) -> int:
    definitions = json.dumps([(tool.name, tool.description, tool.schema) for tool in tools])
    return _tokens(instructions + definitions) + of_messages(messages)


def of_messages(messages: Sequence[ModelMessage]) -> int:
    return sum(TOKENS_A_PART + _tokens(words(part)) for message in messages for part in message.parts)


def words(part: ModelRequestPart | ModelResponsePart) -> str:
    if isinstance(part, ToolCallPart):
        return f"{part.tool_name} {part.args_as_json_str()}"
    return str(getattr(part, "content", ""))


def _tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_A_TOKEN)

"""Making a conversation shorter. The opening, the latest turns and all that the agent was told stay as they are.

A conversation is its opening and then turns, each a response with the request that answers it. It is cut only
between turns, so no tool call loses its result.
"""

from collections.abc import Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)

from fusion.harness import prompts, sizes

RECENT_SHARE = 1 / 4
SHORT_OUTPUT = 300
SUMMARY_TAG = "<earlier-turns>"


def without_old_output(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    cut, gone = _first_recent(messages), prompts.render("output_dropped")

    def emptied(part: ModelRequestPart) -> ModelRequestPart:
        if isinstance(part, ToolReturnPart) and len(sizes.words(part)) > SHORT_OUTPUT:
            return ToolReturnPart(part.tool_name, gone, part.tool_call_id, outcome=part.outcome)
        return part

    old = (
        ModelRequest([*map(emptied, each.parts)]) if isinstance(each, ModelRequest) else each for each in messages[:cut]
    )
    return [*old, *messages[cut:]]


def old_turns(messages: Sequence[ModelMessage]) -> str:
    """What a summary has to stand for, as plain text."""
    _, *parts = (part for message in messages[: _first_recent(messages)] for part in message.parts)
    return "\n\n".join(f"[{part.part_kind}] {sizes.words(part)}" for part in parts)


def with_summary(messages: Sequence[ModelMessage], summary: str) -> list[ModelMessage]:
    """It replaces the old turns, and any earlier summary."""
    cut = _first_recent(messages)
    opening, *later = (part for each in messages[:cut] for part in each.parts if isinstance(part, UserPromptPart))
    told = [part for part in later if not sizes.words(part).startswith(SUMMARY_TAG)]
    recalled = UserPromptPart(f"{SUMMARY_TAG}\n{prompts.render('summary', summary=summary)}\n</earlier-turns>")
    return [ModelRequest([opening, *told, recalled]), *messages[cut:]]


def _first_recent(messages: Sequence[ModelMessage]) -> int:
    """The last turn is recent however large it is: the agent has not seen its results yet."""
    room, first = sizes.of_messages(messages) * RECENT_SHARE, len(messages)
    for index in reversed(range(len(messages))):
        room -= sizes.of_messages([messages[index]])
        if isinstance(messages[index], ModelResponse):
            if room < 0 and first < len(messages):
                break
            first = index
    return first

"""A conversation that outgrows the model's context."""

from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from fusion.demo.chat_server import Answer, Refusal
from fusion.harness import compaction, sizes
from tests.harness.support import let_the_backoff_pass, logged
from tests.support.model import Script, bash, call, done

FULL = Refusal(400, {"message": "Too long", "code": "context_length_exceeded"})
ASK = call("ask_user", question="Go on?")


@dataclass
class Cramped(Script):
    """Refuses any request larger than its context, and writes summaries."""

    context: int = 10**9
    refusal: Refusal = FULL
    summaries: list = field(default_factory=lambda: [Answer("The gist of it.")])
    asked_to_summarise: list = field(default_factory=list)

    def answer(self, asked):
        if len(asked.raw) > self.context:
            return self.refusal
        if asked.tools:
            return super().answer(asked)
        self.asked_to_summarise.append(asked)
        return self.summaries[min(len(self.asked_to_summarise), len(self.summaries)) - 1]


def long_output(number):
    return bash(f"yes output-{number} | head -c 8000")


def long_input(number):
    return call("write", path=f"file-{number}", content=f"input-{number} " * 1000)


def remedies(board):
    names = ("output was dropped", "a summary", "from the task", "reduced prompt")
    return [name for note in logged(board, "note") for name in names if name in note and "outgrew" in note]


@st.composite
def conversations(draw):
    messages = [ModelRequest([UserPromptPart("The opening")])]
    lengths = st.sampled_from([1, 200, 5_000, 30_000])
    for turn in range(draw(st.integers(0, 12))):
        outputs = {f"{turn}-{index}": "x" * size for index, size in enumerate(draw(st.lists(lengths, max_size=3)))}
        told = [UserPromptPart(f"Message {turn} " * draw(st.integers(1, 99)))] * (not outputs or draw(st.booleans()))
        calls = [ToolCallPart("bash", {}, name) for name in outputs]
        messages.append(ModelResponse([TextPart("y" * draw(lengths)), *calls]))
        messages.append(ModelRequest([*(ToolReturnPart("bash", text, name) for name, text in outputs.items()), *told]))
    return messages


def parts_of(messages, kind):
    return [part for message in messages for part in message.parts if isinstance(part, kind)]


@given(conversations(), st.lists(st.booleans(), min_size=1, max_size=4))
def test_compaction_keeps_the_opening_the_last_turn_the_users_words_and_each_calls_result(original, summarises):
    messages = original
    for each in summarises:
        messages = compaction.with_summary(messages, "Gist") if each else compaction.without_old_output(messages)
    told = [part.content for part in parts_of(messages, UserPromptPart)]

    assert [type(each) for each in messages] == [ModelRequest, *[ModelResponse, ModelRequest] * (len(messages) // 2)]
    assert [text for text in told if "Gist" not in text] == [p.content for p in parts_of(original, UserPromptPart)]
    assert sum("Gist" in text for text in told) == any(summarises)
    assert messages[1:][-2:] == original[1:][-2:] and not parts_of(messages[:1], ToolReturnPart)
    for response, request in zip(messages[1::2], messages[2::2], strict=True):
        results = parts_of([request], ToolReturnPart)
        assert [each.tool_call_id for each in response.tool_calls] == [each.tool_call_id for each in results]
    assert any(summarises) or sizes.of_messages(messages) <= sizes.of_messages(original)


def test_old_tool_output_goes_first_and_stays_gone_when_the_conversation_is_resumed(board):
    as_llama_cpp = Refusal(500, {"message": "Context size has been exceeded."})
    script = Cramped([*map(long_output, range(6)), ASK, bash("touch a"), done()], context=50_000, refusal=as_llama_cpp)
    board.settle(board.add(script, column="todo"))
    board.do("FN-1", "comments", text="Yes")

    assert board.settle("FN-1")["outcome"] == "landed"
    assert remedies(board) == ["output was dropped"] and script.asked_to_summarise == []
    last = script.asked("executor")[-1]
    assert last.turn == 8 and r"output-0\noutput-0" not in last.raw and r"output-5\noutput-5" in last.raw


def test_a_summary_replaces_old_turns_but_not_what_the_user_wrote(board):
    script = Cramped([ASK, *map(long_input, range(6)), done()], context=45_000)
    board.settle(board.add(script, column="todo"))
    board.do("FN-1", "comments", text="Use tabs throughout")
    task = board.settle("FN-1")
    last = script.asked("executor")[-1].raw

    assert remedies(board)[0] == "a summary" and "input-0" in script.asked_to_summarise[0].raw
    assert "The gist of it." in last and "Use tabs throughout" in last and "input-0" not in last and "input-5" in last
    assert task["usage"]["calls"] == len(script.requests) + len(script.asked_to_summarise)


def test_a_summary_that_has_to_wait_for_the_provider_is_asked_for_again(board):
    busy = Refusal(429, {"message": "Slow down"}, {"Retry-After": "120"})
    script = Cramped([*map(long_input, range(5)), ASK], context=45_000, summaries=[busy, Answer("The gist of it.")])
    assert board.settle(board.add(script, column="todo"))["status"] == "queued"

    let_the_backoff_pass(board)
    assert remedies(board) == ["a summary"]


def test_the_remedies_come_in_order_and_then_the_card_fails(board):
    turns = [turn for each in range(4) for turn in (long_output(each), long_input(each))]
    script = Cramped([*turns, FULL])
    task = board.settle(board.add(script, "word " * 4000, column="todo"))

    assert remedies(board) == ["output was dropped", "a summary", "from the task", "reduced prompt", "reduced prompt"]
    assert task["status"] == "failed" and "Choose a model with a larger context" in task["reason"]
    anew = script.asked("executor")[-3]
    assert anew.turn == 0 and "file-3" in anew.prompt

    script.executor.append(done())
    board.do("FN-1", "retry")
    assert board.settle("FN-1")["outcome"] == "landed" and "word " * 3999 in script.asked("executor")[-1].prompt


def test_a_task_too_long_for_the_context_is_done_from_a_reduced_prompt(board):
    script = Cramped([bash("touch a"), done()], context=50_000)

    assert board.settle(board.add(script, "word " * 20_000 + "The end.", column="todo"))["outcome"] == "landed"
    assert remedies(board) == ["reduced prompt"] * 2  # The executor's and the reviewer's.
    assert all(each in script.asked("executor")[0].prompt for each in ("characters left out", "The end.", "only part"))


def test_an_agent_that_overflows_after_every_fresh_start_is_ended(board):
    script = Cramped([bash("yes | head -c 25000")], context=20_000)
    task = board.settle(board.add(script, column="todo"))

    assert task["status"] == "failed" and remedies(board) == ["from the task"] * 3

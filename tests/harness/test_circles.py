"""An agent that repeats itself."""

from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from fusion.harness import circles
from tests.harness.support import logged
from tests.support import until
from tests.support.model import Script, bash, call, done

WARNING = "with the same results"
steps = st.sampled_from("abcdefgh")


def warnings(board):
    return [prompt for prompt in logged(board, "prompt") if WARNING in prompt]


def trail_of(calls):
    return reduce(circles.extended, calls, [])


@given(st.lists(steps, max_size=40), st.lists(steps, min_size=1, max_size=circles.LONGEST_CIRCLE))
def test_any_short_circle_is_found_whatever_came_before(before, circle):
    found = circles.find(trail_of([*before, *circle * circles.ROUNDS]))

    assert found and set(found) <= set(circle)


@given(st.lists(st.lists(steps, max_size=circles.ROUNDS - 1), max_size=30))
def test_repeats_with_something_new_in_between_are_never_a_circle(rounds):
    calls = [each for number, repeats in enumerate(rounds) for each in (f"edit {number}", *repeats)]

    assert not any(circles.find(trail_of(calls[:end])) for end in range(len(calls) + 1))


def test_a_call_is_the_same_however_its_json_is_written_but_not_with_another_result():
    first = circles.step("read", '{"path": "a", "line": 1}', "text")

    assert first == circles.step("read", '{"line":1,"path":"a"}', "text")
    assert first != circles.step("read", '{"path": "a", "line": 1}', "other text")


def test_an_agent_that_alternates_two_calls_is_warned_once_and_then_ended(board):
    script = Script([bash("echo a"), call("read", path="absent")] * 20)
    task = board.settle(board.add(script, column="todo"))

    assert task["status"] == "waiting" and "going in circles" in task["reason"] and "2 calls" in task["reason"]
    assert len(script.requests) == 12 and WARNING in script.told("executor", 6) and len(warnings(board)) == 1


def test_an_agent_that_heeds_the_warning_goes_on(board):
    script = Script([*[bash("echo a")] * 3, bash("touch a"), bash("echo a"), done()])

    assert board.settle(board.add(script, column="todo"))["outcome"] == "landed" and len(warnings(board)) == 1


def test_failing_tests_run_between_edits_and_polls_that_change_are_no_circle(board):
    edits = [turn for each in range(8) for turn in (call("write", path="a", content=str(each)), bash("false"))]
    script = Script([*edits, *[bash("echo x >> b; wc -l b")] * 8, done()])

    assert board.settle(board.add(script, column="todo"))["outcome"] == "landed" and warnings(board) == []


def test_trying_again_gives_a_new_start(board):
    board.settle(board.add(Script([*[bash("echo a")] * 8, bash("touch a"), done()]), column="todo"))
    board.do("FN-1", "retry")

    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_killed_server_forgets_neither_the_repeats_nor_the_warning_nor_the_lost_call(server):
    same = call("read", path="README.md")
    script = Script([*[same] * 4, lambda asked: server.kill() or same, same])
    server.start(testCommand="true").add(script, column="todo")
    until(lambda: server.process is None)
    task = server.start().reaches("FN-1", "waiting")

    assert "going in circles" in task["reason"] and len(warnings(server)) == 1
    assert len(script.requests) == task["usage"]["calls"] == 7

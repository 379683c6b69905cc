"""The loop between the model and its tools, through an executor at work."""

import time

import pytest

from fusion.demo.chat_server import Answer, Refusal
from fusion.harness.backoff import ProviderBackoff
from fusion.harness.conversations import Turn
from tests.harness.support import let_the_backoff_pass, logged
from tests.support.model import KEY, Script, bash, call, done, review, writes


def results(board, *turns):
    """What the executor is told after each of these turns."""
    script = Script([*turns, bash("touch finished"), done()])
    assert board.settle(board.add(script, column="todo"))["outcome"] == "landed"
    return [script.told("executor", index + 1) for index in range(len(turns))]


def test_write_edit_read_and_search(board, repo):
    told = results(
        board,
        call("write", path="src/a.py", content="one\ntwo\ntwo\n"),
        call("edit", path="src/a.py", old="two", new="2"),
        call("edit", path="src/a.py", old="absent", new="2"),
        call("edit", path="src/a.py", old="two", new="2", all=True),
        call("read", path="src/a.py", line=2, count=1),
        call("search", pattern="^on?e$", path="*.py"),
        call("search", pattern="("),
    )

    assert "2 times" in told[1] and "not in src/a.py" in told[2]
    assert told[4] == "2\t2\n[The file has 3 lines. Go on with line=3.]"
    assert told[5] == "src/a.py:1:one" and "search failed" in told[6]
    assert repo.show("src/a.py") == "one\n2\n2"


def test_an_edit_keeps_line_endings_and_bytes_that_are_not_utf8(board, repo):
    results(board, bash(r"printf 'caf\351\r\na\r\nb\r\n' > f"), call("edit", path="f", old="a\nb", new="x\ny"))

    assert (repo.path / "f").read_bytes() == b"caf\xe9\r\nx\r\ny\r\n"


def test_mistakes_are_explained_to_the_agent_and_end_nothing(board, repo):
    told = results(
        board,
        call("teleport"),
        call("read"),
        Answer(calls=[("bash", '{"command": "cut o')]),
        bash(r"mkfifo pipe; printf '\0' > binary"),
        call("read", path="pipe"),
        call("read", path="binary"),
        call("write", path=str(repo.path / "stray"), content="x"),
        call("write", path="README.md/inside", content="x"),
        bash("sleep 60", timeout=1),
        bash("#" + "x" * 200_000),
    )

    expected = ["no tool teleport", "path is required", "cut off", "", "no file pipe", "binary file"]
    expected += ["outside what this task may change", "README.md/inside:", "timed out after 1 s", "Put it in a file"]
    assert [part for part, said in zip(expected, told, strict=True) if part not in said] == []


def test_text_is_in_the_transcript_while_it_is_still_arriving(board):
    board.add(Script([Answer(" ".join(["word"] * 600), seconds=30)]), column="todo")

    def draft():
        return next((each["text"] for each in board.ok("GET", "/tasks/FN-1/logs") if each["kind"] == "text"), "")

    first = board.run_until(draft)
    assert first.count("word") < board.run_until(lambda: draft() != first and draft()).count("word") < 600


def test_an_agent_that_only_talks_is_reminded_and_then_fails(board):
    script = Script([Answer("All done, I think.")])
    task = board.settle(board.add(script))

    assert task["status"] == "failed" and "task_done" in task["reason"]
    assert len(script.asked("executor")) == 3 and "task_done" in script.told("executor")


def test_a_model_that_declines_is_not_asked_again(board):
    script = Script([Answer(ending="content_filter")])

    task = board.settle(board.add(script, column="todo"))

    assert task["status"] == "failed" and "declined (content_filter)" in task["reason"]
    assert len(script.asked("executor")) == 1


def test_the_turn_budget_is_stored_and_outlasts_a_pause(board):
    board.set(maxTurns=4)
    script = Script([bash("echo 1"), bash("sleep 60"), bash("echo 3"), bash("echo 4"), bash("echo 5")])
    board.add(script)
    board.run_until(board.sleepers)
    board.do("FN-1", "pause")
    board.do("FN-1", "unpause")

    assert "all 4 of its turns" in board.settle("FN-1")["reason"]
    assert len(script.asked("executor")) == 4


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_provider_makes_every_task_wait_until_the_time_it_names(board, status):
    first, second = writes("a"), writes("b")
    first.planner.insert(0, Refusal(status, {"message": "Slow down"}, {"Retry-After": "120"}))
    board.settle(board.add(first))
    task = board.settle(board.add(second))

    assert task["status"] == "queued" and "Slow down" in task["reason"] and second.requests == []
    assert 100 < ProviderBackoff.get().until - time.time() <= 120
    let_the_backoff_pass(board)
    assert [board.task(each)["outcome"] for each in ("FN-1", "FN-2")] == ["landed"] * 2


def test_a_busy_provider_uses_up_no_tries_turns_or_tokens(board):
    board.set(maxTurns=2)
    script = Script([*[Refusal(429, {"message": "Slow down"})] * 15, bash("touch a"), done()])
    board.settle(board.add(script, column="todo"))
    assert board.task("FN-1")["usage"]["calls"] == 0
    for _ in range(15):
        let_the_backoff_pass(board)

    assert board.task("FN-1")["outcome"] == "landed"


def test_a_provider_that_keeps_failing_fails_the_card_in_the_end(board):
    script = Script([], [Refusal(500, {"message": "Broken"})])
    board.settle(board.add(script))
    for _ in range(20):
        let_the_backoff_pass(board)

    assert board.task("FN-1")["status"] == "failed" and "Broken" in board.task("FN-1")["reason"]
    assert len(script.requests) == 12


@pytest.mark.parametrize(
    ("refusal", "says"),
    [
        (Refusal(401, {"message": f"Bad key {KEY}"}), "refused the key: Bad key [the key]"),
        (Refusal(429, {"message": "Pay up", "code": "insufficient_quota"}), "credit or quota"),
        (Refusal(404, {"message": "Unknown", "code": "model_not_found"}), "no model scripted"),
    ],
)
def test_a_wrong_key_or_an_empty_account_waits_for_a_person(board, refusal, says):
    script = writes("a")
    script.planner.insert(0, refusal)
    task = board.settle(board.add(script), later=10**6)

    assert task["status"] == "waiting" and says in task["reason"]
    board.ok("PUT", "/providers/openai-compatible", {"key": "a-better-key"})
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_conversation_that_cannot_be_read_starts_anew_from_the_work_so_far(board):
    script = Script(
        [bash("touch a"), done(), bash("touch b"), done()], reviewer=[review("REVISE", "Add b"), review("APPROVE")]
    )
    board.step_to(board.add(script), "review")
    Turn.update(message="{}").execute()

    assert board.settle("FN-1")["outcome"] == "landed"
    assert script.asked("executor")[2].turn == 0
    assert "already holds work" in script.told("executor", 2) and "Add b" in script.told("executor", 2)
    assert any("cannot be read" in each["text"] for each in board.ok("GET", "/tasks/FN-1/logs"))


def test_a_question_is_in_the_transcript_once_however_often_it_is_resumed(board):
    script = Script([call("ask_user", question="Which?"), call("ask_user", question="Which?"), bash("touch a"), done()])
    board.settle(board.add(script, column="todo"))
    board.do("FN-1", "comments", text="The first")
    board.settle()
    assert logged(board, "tool") == ["ask_user Which?"] * 2

    board.do("FN-1", "comments", text="As I said")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert logged(board, "tool")[:3] == ["ask_user Which?", "ask_user Which?", "bash touch a"]


def test_a_300_kb_description_reaches_the_model_whole(board):
    script, words = writes("a"), "é漢 " * 100_000

    assert board.settle(board.add(script, words))["outcome"] == "landed"
    assert words.strip() in script.asked("executor")[0].prompt

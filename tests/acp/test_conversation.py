from fusion.harness import transcript
from tests.acp.support import APPROVE, PLAN, WRITE, Small, said
from tests.support import processes_in, until
from tests.support.model import Script, review


def test_an_agent_plans_builds_and_reviews_a_task_that_lands(board, small):
    board.set(model="acp:small")
    progress = ("tool", "log_progress", {"note": "Half way"})

    task = board.settle(small.add([("list",), ("say", "Look"), ("say", "ing."), WRITE, progress, ("say", "Wrote it.")]))

    assert task["outcome"] == "landed" and board.repo.show("made.txt") == "new"
    assert "Wrote it." in board.repo.git("log", "-1", "--format=%b")
    files = ["read_attachment", "read_document", "write_document", "save_attachment"]
    assert small.heard("tools") == [["log_progress", "file_task", "ask_user", *files, "memory_append", "task_done"]]
    assert said(task["id"], "text") == ["Looking.", "Wrote it."]
    assert {"Half way", "Work in progress"} <= set(board.timeline(task["id"]))  # The second is a checkpoint.


def test_review_notes_go_to_the_same_session(board, small):
    small.script([WRITE], [("run", "echo newer > made.txt")])

    task = board.settle(board.add(Script([], reviewer=[review("REVISE", "Make it newer."), review("APPROVE")])))

    assert board.repo.show("made.txt") == "newer"
    assert "Make it newer." in small.heard("prompt")[1] and "<task" not in small.heard("prompt")[1]
    assert "Replayed." not in said(task["id"], "text")


def test_a_planner_without_a_result_is_asked_once_more(board, small):
    board.set(plannerModel="acp:small")

    task = board.settle(small.add([WRITE], submit_plan=[[("tool", "submit_plan", {})], [PLAN]]))

    assert task["outcome"] == "landed"
    assert "called wrongly" in small.heard("answer")[0] and "call submit_plan" in small.heard("prompt")[1]


def test_a_planner_that_twice_gives_no_result_fails(board, small):
    board.set(plannerModel="acp:small")

    task = board.settle(small.add(submit_plan=[[("say", "A plan, in prose.")]]))

    assert task["status"] == "failed" and "no valid submit_plan" in task["reason"] and "exit code 0" in task["reason"]
    assert len(small.heard("prompt")) == 2


def test_nothing_lands_on_a_reviewers_prose(board, small):
    board.set(reviewerModel="acp:small")

    task = board.settle(small.add([WRITE], submit_review=[[APPROVE], [("say", "APPROVE")]]))

    assert task["status"] == "waiting" and "no readable verdict" in task["reason"]
    assert not board.repo.landed(task["id"])


def test_an_agent_without_mcp_can_build_but_not_plan(board, small):
    assert board.settle(small.add([WRITE], http=False))["outcome"] == "landed"
    board.set(plannerModel="acp:small")

    assert "cannot call submit_plan" in board.settle(small.add(http=False))["reason"]


def test_a_comment_interrupts_the_turn(board, small):
    task_id = small.add([("run", "true"), ("wait",)], [WRITE])
    board.run_until(lambda: small.heard("waiting"))

    board.do(task_id, "comments", text="Call it made.txt")

    assert board.settle(task_id)["outcome"] == "landed"
    assert small.heard("prompt")[1].endswith("Call it made.txt") and "<task" not in small.heard("prompt")[1]


def test_an_agent_that_will_not_stop_for_a_comment_is_started_again(board, small, monkeypatch):
    monkeypatch.setattr("fusion.harness.acp.turn.SECONDS_TO_STOP", 0.2)
    task_id = small.add([("hang",)], [WRITE])
    board.run_until(lambda: small.heard("waiting"))

    board.do(task_id, "comments", text="Call it made.txt")

    assert board.settle(task_id)["outcome"] == "landed" and small.heard("prompt")[1].endswith("Call it made.txt")


def test_a_question_waits_on_the_card_and_the_answer_goes_to_the_session(board, small):
    task_id = small.add([("tool", "ask_user", {"question": "Which name?"}), ("wait",)], [WRITE])
    assert board.settle(task_id)["reason"] == "Which name?"

    board.do(task_id, "comments", text="made.txt")

    assert board.settle(task_id)["outcome"] == "landed" and small.heard("prompt")[1].endswith("made.txt")


def test_pausing_ends_the_agent_and_its_commands_and_keeps_the_work(board, small):
    task_id = small.add([("run", "echo new > made.txt; sleep 600")], [])
    board.run_until(board.sleepers)

    board.do(task_id, "pause")
    board.settle()

    assert not board.sleepers() and board.repo.show("made.txt", "fusion/fn-1") == "new"
    board.do(task_id, "unpause")
    assert board.settle(task_id)["outcome"] == "landed"


def test_a_session_that_cannot_be_resumed_starts_anew_and_says_so(board, small):
    task_id = small.add([("tool", "ask_user", {"question": "Which name?"}), ("wait",)], [WRITE])
    board.settle()
    next(small.login.glob("session-*")).unlink()

    board.do(task_id, "comments", text="made.txt")

    assert board.settle(task_id)["outcome"] == "landed"
    assert "<task" in small.heard("prompt")[1] and small.heard("prompt")[1].endswith("made.txt")
    assert any("No such session" in note and "starts anew" in note for note in said(task_id, "note"))


def test_a_review_resumes_after_a_killed_server_and_leaves_no_checkout(server):
    small = Small(server.start(testCommand="true", reviewerModel="acp:small"))
    task_id = small.add([WRITE], submit_review=[[APPROVE], [("run", "sleep 600")], [APPROVE]])
    until(lambda: processes_in(server.folder), 60)

    server.kill()
    until(lambda: not processes_in(server.folder))
    server.start()

    assert server.reaches(task_id, "done", seconds=60)["outcome"] == "landed"
    assert small.heard("prompt")[-1].startswith("You were interrupted")
    assert "reading" not in server.repo.git("worktree", "list") and not list(server.folder.rglob("reading-*"))


def test_huge_and_broken_lines_leave_a_readable_transcript(board, small):
    small.script([("noise",), ("say", "12345", 1_000_000), WRITE])

    task = board.settle(board.add(Script([]), "long " * 60_000))

    assert task["outcome"] == "landed" and len(small.heard("prompt")[0]) > 50_000
    assert 30_000 < len(said(task["id"], "text")[0]) < transcript.LONGEST_ENTRY + 100

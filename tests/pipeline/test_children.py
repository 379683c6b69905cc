from fusion.demo.chat_server import Answer
from fusion.pipeline.children import MOST_CHILDREN
from tests.support.model import Script, bash, call, done


def test_a_child_works_in_its_parents_worktree_slot_and_budget_and_returns_only_a_summary(board, repo):
    board.set(maxConcurrent=1)
    child = [bash("echo detail-$((6*7)) | tee a"), done("Made a.")]
    script = Script([call("delegate", job="Make a"), done()], child=child)
    task = board.settle(board.add(script))

    assert repo.show("a") == "detail-42" and task["usage"]["calls"] == 7
    assert script.told("executor") == "Made a." and "detail-42" not in script.asked("executor")[1].raw
    assert script.asked("child")[0].tools == {"bash", "read", "search", "edit", "write", "task_done"}


def test_a_child_shows_while_it_works_stops_with_its_parent_and_resumes(board):
    script = Script([call("delegate", job="Wait"), bash("touch a; sleep 60")], child=[bash("sleep 60"), done()])
    board.add(script)
    board.run_until(board.sleepers)
    assert board.task("FN-1")["children"] == ["Wait"] and "With a child: Wait" in board.page("/")

    board.do("FN-1", "pause")
    assert board.settle("FN-1")["children"] == []
    board.do("FN-1", "unpause")
    board.run_until(lambda: (board.worktree("FN-1") / "a").exists())
    assert [asked.turn for asked in script.asked("child")] == [0, 1] and board.task("FN-1")["children"] == []


def test_children_are_bounded_in_turns_in_number_and_in_what_they_may_do(board):
    many = Answer(calls=[("delegate", {"job": f"Job {n}", "read_only": True}) for n in range(MOST_CHILDREN + 1)])
    board.set(maxTurns=4)
    endless = [call("read", path=f"file{n}") for n in range(4)]
    script = Script([many, bash("touch a"), done()], child=[*endless, done()])

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "all 4 of its turns" in script.told("executor", 1) and "yourself" in script.told("executor", 1)
    assert script.asked("child")[0].tools == {"read", "search", "task_done"}

"""Who goes next, and what the others' cards say."""

from fusion.sandbox import choice
from tests.support import until
from tests.support.model import Script, bash, done, plan, runs, writes


def sleeper(*scope):
    return Script([bash("sleep 60")], [plan(*scope)])


def test_tasks_go_by_priority_and_then_by_age(board, repo):
    board.set(maxConcurrent=1)
    for name, priority in [("a", "low"), ("b", "normal"), ("c", "urgent"), ("d", "normal"), ("e", "high")]:
        board.add(writes(name), title=name, priority=priority)
    board.settle()

    assert repo.git("log", "--reverse", "--format=%s").split()[2:] == ["c", "e", "b", "d", "a"]


def test_no_more_than_max_concurrent_run_and_the_rest_say_why(board):
    board.set(maxConcurrent=2)
    ids = [board.add(sleeper()) for _ in range(3)]
    board.run_until(lambda: len(board.sleepers()) == 2)

    assert [board.task(each)["status"] for each in ids] == ["running", "running", "queued"]
    assert "limit is 2" in board.task("FN-3")["reason"]


def test_overlapping_scopes_take_turns_and_others_go_past(board):
    board.add(sleeper("src/*.py"))
    board.run_until(board.sleepers)
    same, apart = board.add(runs("touch a", scope=["src/app.py"])), board.add(writes("b"))
    board.run_until(lambda: board.task(apart)["outcome"] and board.task(same)["column"] == "todo")

    assert board.task(same)["reason"] == "Waiting for FN-1, which also changes src/app.py."
    board.do("FN-1", "pause")
    assert board.settle(same)["outcome"] == "landed"


def test_a_dependent_task_is_planned_only_after_its_dependency_has_landed(board, repo):
    first = board.add(writes("a", "one"), title="Make a")
    script = runs("cp a b")
    second = board.add(script, dependencies=[first])
    board.do(first, "pause")

    assert board.settle(second)["reason"] == "Waiting for FN-1, which is paused." and script.requests == []
    board.do(first, "unpause")
    board.settle()
    assert repo.git("show", "--name-only", "--format=", "main") == "b" and repo.show("b") == "one"
    assert "Make a" in script.told("planner")


def test_with_no_model_tasks_queue_say_so_and_start_once_there_is_one(board, monkeypatch):
    monkeypatch.delenv("FUSION_MODEL")
    task = board.settle(board.add(writes("a")))

    assert task["status"] == "queued" and "No model" in task["reason"]
    board.set(model="anthropic:claude")
    assert "ANTHROPIC_API_KEY" in board.settle("FN-1")["reason"]
    board.set(model="openai-compatible:scripted")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_paused_engine_starts_nothing(board):
    board.set(enginePaused=True)
    script = writes("a")

    assert board.settle(board.add(script))["reason"] == "The engine is paused." and script.requests == []
    board.set(enginePaused=None)
    assert board.settle("FN-1")["outcome"] == "landed"


def test_where_no_sandbox_works_it_asks_once_before_running_anything(board, monkeypatch, tmp_path):
    monkeypatch.setattr(choice, "in_force", lambda: choice.InForce(None, "none is installed"))
    board.set(allowUnsandboxed=None, setupCommand=f"touch {tmp_path}/ran")
    ids = [board.add(writes(name)) for name in "ab"]
    board.settle()

    assert all("No sandbox works" in board.task(each)["reason"] for each in ids)
    assert not (tmp_path / "ran").exists()
    board.do("FN-1", "allow")
    assert [board.settle(each)["outcome"] for each in (*ids, board.add(writes("c")))] == ["landed"] * 3


def test_eight_worktrees_are_made_at_once(board, repo):
    board.set(maxConcurrent=8)
    ids = [board.add(writes(f"file{n}"), column="todo") for n in range(8)]
    board.settle()

    assert [len(repo.landed(each)) for each in ids] == [1] * 8


def test_the_global_pause_stops_agents_now_and_the_engine_pause_lets_them_finish(board, repo):
    board.add(Script([bash("touch a; sleep 60"), bash("sleep 60"), done()]))
    board.run_until(board.sleepers)
    board.set(globalPause=True)

    assert board.settle("FN-1")["reason"] == "Everything is paused."
    until(lambda: not board.sleepers())
    board.set(globalPause=None)
    board.run_until(board.sleepers)
    board.set(enginePaused=True)
    board.tick()
    assert board.task("FN-1")["status"] == "running"
    board.sleepers()[0].kill()
    assert (board.settle("FN-1")["node"], board.task("FN-1")["status"]) == ("inspect", "queued")


def test_with_too_little_disk_no_task_starts_building_and_the_card_says_so(board):
    board.set(minFreeDiskMb=10**9)

    assert "MB free" in board.settle(board.add(writes("a")))["reason"] and not board.worktree("FN-1").exists()
    board.set(minFreeDiskMb=None)
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_dependency_on_a_task_that_waits_for_the_turn_is_no_deadlock(board):
    board.add(runs("echo 1 >> a", scope=["a"]))
    board.step_to("FN-1", "execute")
    board.add(runs("echo 2 >> a", scope=["a"]))
    board.ok("PATCH", "/tasks/FN-1", {"dependencies": ["FN-2"]})
    board.settle()
    assert [board.task(each)["reason"] for each in ("FN-1", "FN-2")] == ["", ""]


def test_a_dependency_added_later_is_in_the_worktree_when_the_task_goes_on(board):
    script = Script([bash("ls"), bash("touch b"), done()])
    board.add(script, column="todo")
    board.step_to("FN-1", "execute")
    board.add(writes("needed"), column="todo")
    board.ok("PATCH", "/tasks/FN-1", {"dependencies": ["FN-2"]})
    board.settle()
    assert "needed" in script.told("executor", 1)


def test_a_task_of_a_removed_project_is_not_about_to_start(board):
    board.add(writes("a"))
    board.ok("DELETE", "/projects/1")
    board.do("FN-1", "unpause")
    assert "project has been removed" in board.settle("FN-1")["reason"]

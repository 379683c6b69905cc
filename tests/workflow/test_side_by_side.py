"""Branches of a split and parallel steps."""

import re

from tests.support.model import Script, bash, call, done, review
from tests.workflow.support import graph, saved

LANDING = ("land success done",)


def split(branches, join=None, *more):
    edges = [line for name in branches for line in (f"split {name} {name}", f"{name} success join")]
    nodes = {"split": "split", **branches, "join": ("join", join or {}), "land": "land"}
    return saved(graph(nodes, *edges, "join success land", *LANDING, *more))


def keeping(command):
    return ("script", {"command": command, "keep": True})


def parts(board, task_id):
    return [each for each in board.ok("GET", "/tasks?includeArchived=true") if each["title"].startswith(f"{task_id}: ")]


def is_tidy(board, repo):
    return not repo.git("branch", "--list", "fusion/*") and not list(board.project.folder.glob("worktrees/fn-*"))


def test_the_work_of_all_branches_lands_as_one_commit_and_a_clash_is_done_again(board, repo):
    own = split({"a": keeping("echo a >> list; touch a"), "b": keeping("echo b >> list; touch b")})
    task = board.settle(board.add(workflowId=own))

    assert task["outcome"] == "landed", task
    assert (repo.show("list"), len(repo.landed(task["id"])), {"a", "b"} <= set(repo.files())) == ("a\nb", 1, True)
    assert len(parts(board, task["id"])) == 3 and is_tidy(board, repo)


def test_the_first_branch_to_pass_stops_the_others(board, repo):
    own = split(
        {"slow": keeping("touch slow; sleep 600"), "bad": keeping("touch bad; false"), "good": keeping("touch good")},
        {"mode": "any"},
    )
    board.set(maxConcurrent=4)
    task_id = board.add(workflowId=own)

    board.run_until(lambda: board.task(task_id)["outcome"])
    board.settle()

    assert {"slow", "bad", "good"} & set(repo.files()) == {"good"}
    assert not board.sleepers() and is_tidy(board, repo)


def test_pause_and_archive_reach_into_the_branches(board, repo):
    waits = "until test -e go; do sleep 0.02; done; rm go; touch {}"
    task_id = board.add(workflowId=split({name: keeping(waits.format(name)) for name in "ab"}))

    def both_run():
        running = [each["id"] for each in parts(board, task_id) if each["status"] == "running"]
        return len(running) == 2 and all((board.worktree(each) / "README.md").exists() for each in running) and running

    for verb, statuses in (("pause", {"paused"}), ("archive", {"done"})):
        board.run_until(lambda: both_run() and board.sleepers())
        board.do(task_id, verb)
        board.settle()
        assert ({each["status"] for each in parts(board, task_id)}, board.sleepers()) == (statuses, [])
        if verb == "archive":
            assert is_tidy(board, repo)
            board.do(task_id, "unarchive")
        board.do(task_id, "unpause")
    for each in board.run_until(both_run):
        (board.worktree(each) / "go").touch()

    assert board.settle(task_id)["outcome"] == "landed" and {"a", "b"} <= set(repo.files())


def test_reviews_in_branches_are_told_together_and_never_replace_the_tests(board, repo):
    checks = {name: ("prompt", {"prompt": f"Check {name}.", "review": True}) for name in ("speed", "style")}
    edges = [line for name in checks for line in (f"split {name} {name}", f"{name} success join")]
    nodes = {"build": "execute", "split": "split", **checks, "join": "join", "land": "land"}
    own = graph(nodes, "build success split", *edges, "join success land", "join failure build 1", *LANDING)

    def judge(asked):
        return (
            review("APPROVE")
            if "mended" in asked.prompt
            else review("REVISE", re.findall(r"Check \w+", asked.prompt)[-1] + " failed")
        )

    script = Script([bash("touch a"), done(), bash("touch mended"), done()], reviewer=[judge])
    board.set(testCommand="false")
    task = board.settle(board.add(script, workflowId=saved(own)))

    assert all(f"Check {name} failed" in script.told("executor", 2) for name in checks)
    assert (task["node"], task["commit"], len(script.asked("reviewer"))) == ("land", None, 4)


def test_steps_run_side_by_side_as_their_dependencies_allow(board, repo):
    def build(asked):
        number = re.search(r"about step (\d) alone", asked.prompt)[1]
        return done(f"Step {number} built.") if asked.turn else bash(f"ls s? > /tmp/seen; mv /tmp/seen s{number}")

    steps = [{"title": "A", "after": []}, {"title": "B", "after": []}, {"title": "C", "after": [1, 2]}]
    script = Script([build], [call("submit_plan", summary="Do it.", steps=steps, file_scope=[])])
    nodes = {"plan": "plan", "each": ("foreach", {"parallel": True}), "build": "execute", "land": "land"}
    own = graph(nodes, "plan success each", "each step build", "build success each", "each success land", *LANDING)
    task = board.settle(board.add(script, workflowId=saved(own)))

    assert task["outcome"] == "landed", task
    assert [repo.show(f"s{number}") for number in (1, 2, 3)] == ["", "", "s1\ns2"]
    assert "Step 1 built.\n\nStep 2 built.\n\nStep 3 built." in repo.git("log", "-1", "--format=%B")
    assert is_tidy(board, repo)

"""From a description to one tested commit."""

import pytest

from tests.support.model import Script, bash, call, done, plan, review, runs, writes


def test_a_task_lands_as_one_commit_and_leaves_only_a_saved_ref(board, repo):
    task = board.settle(board.add(runs("echo 1 > a.txt", scope=["a.txt"]), title="Add a"))

    assert (task["column"], task["status"], task["outcome"], task["reason"]) == ("done", "done", "landed", "")
    assert repo.landed("FN-1") == [task["commit"]]
    assert repo.git("log", "-1", "--format=%B") == "Add a\n\nMade the change.\n\nFusion-Task-Id: FN-1"
    assert (repo.path / "a.txt").read_text() == "1\n"
    assert repo.git("status", "--porcelain") == repo.git("branch", "--list", "fusion/*") == ""
    assert not board.worktree("FN-1").exists()
    assert repo.show("a.txt", repo.kept("FN-1")[0]) == "1"


def test_it_takes_five_model_calls_and_records_each(board):
    script = writes("a.txt")
    usage = board.settle(board.add(script))["usage"]

    assert [role for role, _ in script.requests] == ["planner", "plan_reviewer", "executor", "executor", "reviewer"]
    assert usage["calls"] == 5
    assert usage["inputTokens"] == sum(len(asked.raw) // 4 for _, asked in script.requests)
    assert usage["cost"] is None


def test_each_role_has_one_finishing_tool_and_only_the_executor_can_change_anything(board):
    script = writes("a.txt")
    board.settle(board.add(script))

    looking = {"read", "search", "list_files"}
    assert script.asked("planner")[0].tools == {*looking, "ask_user", "research", "submit_plan"}
    assert script.asked("reviewer")[0].tools == script.asked("plan_reviewer")[0].tools == {*looking, "submit_review"}
    assert {"bash", "read", "search", "write", "edit", "task_done"} <= script.asked("executor")[0].tools


def test_the_plan_keeps_the_users_words_and_titles_the_task(board):
    words = "Keep {{ this }} *as* it is\n\n## Steps\n  <b>really</b>"
    planned = plan("a.txt", title="Add a file", steps=["One", "Two"], acceptance_criteria=["It exists"])
    script = Script([bash("touch a.txt"), done()], [planned])

    assert board.settle(board.add(script, words))["title"] == "Add a file"
    prompt = board.ok("GET", "/tasks/FN-1/PROMPT.md")
    assert all(part in prompt for part in (words, "1. **One**", "2. **Two**", "- `a.txt`", "- It exists"))
    assert words in script.asked("executor")[0].prompt


def test_the_planner_reads_the_target_branch_and_its_rules_and_not_the_checkout(board, repo):
    repo.commit({"AGENTS.md": "Use tabs.", "src/app.py": "committed = True\n"})
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.commit({})
    repo.write({"src/app.py": "private draft\n"})
    script = writes("a.txt")
    script.planner.insert(0, call("read", path="src/app.py"))
    board.settle(board.add(script))

    assert script.asked("planner")[0].raw.count("Use tabs.") == 1
    assert "src/app.py" in script.asked("planner")[0].prompt
    assert script.told("planner") == "1\tcommitted = True"


def test_every_change_is_a_checkpoint_and_steps_show_on_the_card(board, repo):
    turns = [bash("echo 1 > a"), call("log_progress", step=2, note="Half way"), bash("echo 2 > b"), bash("sleep 60")]
    board.add(Script(turns, [plan(steps=["First", "Second"])]))
    board.run_until(board.sleepers)

    assert repo.git("log", "--format=%s", "main..fusion/fn-1").splitlines() == ["bash echo 2 > b", "bash echo 1 > a"]
    assert "Step 2 of 2: Second" in board.page("/") and "bash sleep 60" in board.page("/")
    assert "Half way" in board.timeline("FN-1")


def test_a_failing_test_goes_back_to_the_executor_with_its_output(board, repo):
    board.set(testCommand="grep good a.txt || { echo it-is-$((6*7)); exit 3; }")
    script = runs("echo bad > a.txt", "echo good > a.txt")

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "it-is-42" in script.told("executor", 2) and "exit code 3" in script.told("executor", 2)
    assert len(script.asked("reviewer")) == 1
    assert [each["passed"] for each in board.checks("FN-1", "test")] == [True, True, False]


def test_tests_that_keep_failing_stop_after_three_more_tries_and_a_retry_grants_more(board, repo):
    board.set(testCommand="grep 5 a.txt")
    task = board.settle(board.add(runs(*(f"echo {n} > a.txt" for n in range(1, 6)))))

    assert task["status"] == "waiting" and "3 times" in task["reason"] and "tests failed" in task["reason"]
    board.do("FN-1", "retry")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_test_that_hangs_is_a_failure(board):
    board.set(testCommand="sleep 60", commandTimeout=1)
    board.step_to(board.add(writes("a.txt")), "test")
    board.step()

    assert "timed out" in board.timeline("FN-1")[-1]
    assert not board.sleepers()


def test_what_set_up_and_tests_leave_behind_is_never_committed(board, repo):
    board.set(
        setupCommand="mkdir 'deps [1]'; echo x > 'deps [1]/lib'; echo changed >> README.md",
        testCommand="test -e 'deps [1]/lib' && echo report > coverage.out && grep final a.txt",
    )
    board.settle(board.add(runs("echo draft > a.txt", "echo final > a.txt")))

    assert repo.files() == ["README.md", "a.txt"]
    assert repo.show("README.md") == "# Sample"


def test_files_that_come_to_be_ignored_do_not_land(board, repo):
    board.settle(
        board.add(Script([bash("mkdir out; echo x > out/big; touch a"), bash("echo out/ > .gitignore"), done()]))
    )

    assert repo.files() == [".gitignore", "README.md", "a"]


def test_a_failed_set_up_stops_the_task_before_the_executor_and_a_new_command_frees_it(board):
    board.set(setupCommand="echo no such package; false")
    script = writes("a.txt")
    task = board.settle(board.add(script))

    assert task["status"] == "waiting" and "no such package" in task["reason"]
    assert script.asked("executor") == []
    board.set(setupCommand="true")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_claim_of_success_with_no_change_waits_and_says_so(board, repo):
    script = runs("true", "touch a")
    task = board.settle(board.add(script))

    assert (task["status"], task["actions"]) == ("waiting", ["retry", "close"])
    assert "without changing any file" in task["reason"]
    board.do("FN-1", "retry", text="Make a file called a")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert "Make a file called a" in script.told("executor", 2)


def test_unusual_names_survive_in_the_commit_and_the_diff(board, repo):
    names = ["-dash", 'q"uote', "sp ace/é 漢字.py", "star*"]
    turns = [*(call("write", path=name, content="x = 1\n") for name in names), done("Fusion-Task-Id: FN-9")]
    board.settle(board.add(Script(turns), title="-m 'é' $(id) 漢字"))

    assert set(repo.files()) == {"README.md", *names}
    assert repo.git("log", "-1", "--format=%s") == "-m 'é' $(id) 漢字"
    assert repo.landed("FN-9") == []
    assert board.ok("GET", "/tasks/FN-1/diff?path=star*").count("+x = 1") == 1


def test_a_task_in_todo_skips_planning(board):
    script = writes("a.txt")

    assert board.settle(board.add(script, column="todo"))["outcome"] == "landed"
    assert script.asked("planner") == []


def test_a_plan_that_is_rejected_is_made_again_with_the_notes(board):
    script = writes("a.txt", plan_reviewer=[review("REVISE", "Mind the docs."), review("APPROVE")])

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "Mind the docs." in script.told("planner")


@pytest.mark.parametrize(
    ("own", "subject", "title"),
    [("", "Add the file a.", "Add the file a"), ("Mine", "Add the file a", "Mine"), ("", "wip", "")],
)
def test_a_task_with_no_title_takes_a_subject_that_reads_as_one(board, own, subject, title):
    script = Script([bash("touch a"), call("task_done", summary="Done.", subject=subject)])
    board.step_to(board.add(script, title=own, workflowId="quick-fix"), "inspect")

    assert board.task("FN-1")["title"] == title

from dataclasses import replace

import pytest

from fusion.pipeline.nodes.prove import prove
from fusion.pipeline.visit import Proof, SortedFiles
from fusion.pipeline.visit import Tested as Result
from fusion.store.settings import Settings
from fusion.tasks import evidence
from tests.support import until
from tests.support.model import runs
from tests.workflow.support import graph, saved, visit

FILES = SortedFiles(tests=("test_a.py",), code=("a.py",))
RED, GREEN = Result(False, "old", "make", "exit code 1", "boom"), Result(True, "new", "make", "exit code 0", "")
EACH_TEST = 'for each in tests/test_*.sh; do sh "$each" || exit 1; done'
OLD_TEST = {"tests/test_old.sh": "test -e answer", "answer": "41\n"}
NEW_TEST = "echo 42 > tests/wanted; echo 'cat answer; cmp answer tests/wanted' > tests/test_new.sh"


@pytest.mark.parametrize(
    ("files", "proof", "success", "value", "words"),
    [
        (FILES, Proof(RED, GREEN), True, "proved", "fail on the old code (exit code 1) and pass on the new"),
        (FILES, Proof(GREEN), False, "passes-on-old", "pass on the old code too"),
        (FILES, Proof(RED, RED), False, None, "the tests fail with the change"),
        (FILES, Proof(RED, GREEN, base_is_red=True), True, "inconclusive", "even without the new tests"),
        (FILES, Proof(replace(RED, was_setup=True), GREEN), True, "inconclusive", "set-up failed on the old code"),
        (FILES, Proof(replace(RED, ending="timed out after 9 s"), GREEN), True, "inconclusive", "timed out"),
        (SortedFiles(moved=("test_a.py",), code=("a.py",)), None, True, "no-tests", "changes no test file"),
        (SortedFiles(tests=("test_a.py",)), None, True, "no-code", "only tests or docs"),
    ],
)
def test_it_claims_no_more_than_was_shown(files, proof, success, value, words):
    at = visit(Settings(test_command="make"), sort_files=files, prove=proof, flag=None)
    outcome = prove(at)
    assert (outcome.success, outcome.value, "feedback" in outcome.patch) == (success, value, not success)
    assert words in outcome.note
    assert (("flag", outcome.note) in at.do.calls) == (value not in ("proved", "no-code"))


def test_a_workflow_can_insist_on_tests_and_none_run_without_a_command():
    at = visit(sort_files=SortedFiles(code=("a.py",)), flag=None)
    strict = graph({"build": "execute", "it": "prove"}, "it no-tests build 2")
    assert prove(replace(at, graph=strict)).patch["feedback"] == "unproven"
    assert "Set testCommand" in prove(visit(sort_files=FILES, flag=None)).note


def test_weak_tests_go_back_and_sharp_ones_are_proved_and_land(board, repo):
    repo.commit(OLD_TEST)
    board.set(testCommand=EACH_TEST)
    script = runs("echo 42 > answer; echo true > tests/test_new.sh", NEW_TEST)
    task = board.add(script, workflowId="builtin:review-heavy")
    assert board.settle(task)["outcome"] == "landed"

    assert "Your tests pass without your change" in script.told("executor", 2)
    assert "fail on the old code (exit code 1) and pass on the new" in script.told("reviewer", 0)
    sharp, weak = board.checks(task, "old-code")
    assert (weak["passed"], sharp["passed"], sharp["output"].split()[0]) == (True, False, "41")
    assert repo.git("diff", "--name-only", "main^", sharp["tree"]).split() == ["tests/test_new.sh", "tests/wanted"]
    landed = repo.git("rev-parse", "main^{tree}")
    assert [each["tree"] for each in board.checks(task, "test") if each["clean"]] == [landed], "one run served both"
    assert "The new tests on the old code" in board.page(f"/tasks/{task}/evidence")
    recipe = evidence.Check.get(evidence.Check.tree == weak["tree"]).recipe
    assert evidence.latest_clean(board.project, weak["tree"], recipe) is None, "no landing can rest on it"


def test_a_refactoring_goes_on_with_a_flag_and_nothing_runs_twice(board, repo):
    repo.commit(OLD_TEST)
    board.set(testCommand=EACH_TEST)
    script = runs("echo ' 41' > answer; echo true > tests/test_new.sh", "true")
    task = board.add(script, groups=["prove"])
    assert board.settle(task)["outcome"] == "landed"
    assert "- Not proven: the tests in tests/test_new.sh pass on the old code too." in script.told("reviewer", 0)
    assert len(board.checks(task, "old-code")) == 1


def test_a_base_that_fails_by_itself_proves_nothing(board, repo):
    repo.commit({**OLD_TEST, "tests/test_old.sh": "grep 42 answer"})
    board.set(testCommand=EACH_TEST)
    task = board.add(runs("echo 42 > answer; echo true > tests/test_new.sh"), groups=["prove"])
    board.step_to(task, "review")
    assert "Not proven: the old code fails even without the new tests." in board.timeline(task)


def test_a_narrower_command_gets_odd_names_in_a_branch_and_survives_a_pause(board, repo):
    repo.commit({**OLD_TEST, "tests/test_gone.sh": "exit 3", "spec.txt": "a file that is renamed\n"})
    hold = board.project.folder / "cache" / "hold"
    command = (
        f'test ! -e {hold} || sleep 600; ls tests; for each in "$@"; do echo "<$each>"; sh "$each" || exit 1; done'
    )
    nodes = {"build": "execute", "fork": "split", "it": ("prove", {"command": command}), "meet": "join"}
    nodes |= {"other": ("gate", {"value": "nothing", "advisory": True})}
    edges = ("build success fork", "fork a it", "fork b other", "it success meet", "other success meet")
    odd = "-x $(touch oops) 'é'_test.sh"
    work = """echo 42 > answer; rm tests/test_gone.sh; echo data > tests/data.json; echo more >> README.md
    echo 'grep 42 answer' > "./-x \\$(touch oops) 'é'_test.sh" """
    task = board.add(runs(work), workflowId=saved(graph(nodes, *edges, "meet success done")))
    board.step_to(task, "fork")
    hold.touch()
    board.run_until(board.sleepers)
    board.do(task, "pause")
    until(lambda: board.tick() or not (board.sleepers() or board.engine.busy_with))
    hold.unlink()
    board.do(task, "unpause")
    assert board.settle(task)["status"] == "done"

    (old,), (new,) = board.checks(task, "old-code"), board.checks(task, "new-code")
    assert (old["passed"], old["output"]) == (False, f"data.json\ntest_old.sh\n<./{odd}>\n")
    assert (new["passed"], new["output"]) == (True, f"{old['output']}42\n")
    assert repo.show("README.md", old["tree"]) == "# Sample"
    assert not board.checks(task, "test")
    assert not list(board.project.folder.glob("worktrees/*"))

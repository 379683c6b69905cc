from fusion.store.database import transaction
from fusion.tasks import transition
from fusion.tasks.models import find
from tests.support import TOKEN
from tests.support.model import Script, bash, call, done, review, runs, writes

COMMENTS = "/tasks/FN-1/line-comments"
LINES = "".join(f"line {number}\n" for number in range(1, 21))


def hands_over(reason="It touches billing."):
    return call("task_done", summary="Done.", hand_over=reason)


def test_drafts_go_back_as_one_revision_and_follow_their_lines_afterwards(board, repo):
    board.set(autoMerge=False)
    repo.commit({"a": LINES})
    script = runs("sed -i 's/line 2$/two/; s/line 9/nine/' a", "sed -i 's/nine/9/; 1i top' a")
    board.settle(board.add(script, column="todo"))
    for line, side, text in ((9, "new", "Typo"), (2, "old", "Why gone?"), (2, "new", "Good"), (1, "new", "Never mind")):
        board.do("FN-1", "line-comments", path="a", line=line, side=side, text=text)
    board.ok("PATCH", f"{COMMENTS}/1", {"text": "Use a digit"})
    for number in (3, 4):
        board.ok("DELETE", f"{COMMENTS}/{number}")
    board.ok("POST", f"{COMMENTS}/3/restore")
    assert board.refused("FN-1", "line-comments", path="a", line=21, text="x") == (400, "NO_SUCH_LINE")
    assert board.refused("FN-1", "line-comments", path="b", line=1, text="x") == (404, "NOT_FOUND")
    read = board.ok("GET", "/tasks/FN-1/look")["head"]

    board.do("FN-1", "review", verdict="return", text="Nearly.")
    assert board.refused("FN-1", "review", verdict="return") == (400, "NOTHING_TO_SEND")
    assert board.call("DELETE", f"/api{COMMENTS}/1")[1]["code"] == "NOT_A_DRAFT"
    board.settle()
    (message,) = [each["text"] for each in board.ok("GET", "/tasks/FN-1/comments")]
    assert message in script.told("executor", 2)
    assert message.split("\n\n") == [
        "Nearly.",
        *("`a:2` (before your change)", "    line 2", "Why gone?"),
        *("`a:2`", "    two", "Good"),
        *("`a:9`", "    nine", "Use a digit"),
    ]
    now = [(each["state"], each["currentLine"], each["isOutdated"]) for each in board.ok("GET", COMMENTS)]
    assert now == [("sent", None, True), ("sent", 2, False), ("sent", 3, False)]
    assert all(words in board.page("/tasks/FN-1/file?path=a") for words in ("Outdated", "nine", "Use a digit"))

    assert board.refused("FN-1", "review", verdict="approve", head=read) == (409, "HEAD_MOVED")
    form = {"data": {"verdict": "approve", "text": "Thanks"}, "headers": {"Authorization": f"Bearer {TOKEN}"}}
    assert board.client.post("/tasks/FN-1/review", **form).status_code == 303
    assert board.settle("FN-1")["outcome"] == "landed" and board.checks("FN-1", "test")[0]["clean"]
    assert board.refused("FN-1", "line-comments", path="a", line=1, text="x") == (409, "TASK_FINISHED")


def test_changes_since_the_last_look_leave_out_what_came_from_the_target(board, repo):
    board.set(autoMerge=False, testCommand="test ! -e theirs -o ! -e seen -o -e mended")
    repo.commit({"a": LINES})
    script = runs("sed -i 's/line 1$/first/' a; touch seen", "sed -i 's/line 10/later/' a; touch mended")
    board.settle(board.add(script, column="todo"))
    seen = board.ok("GET", "/tasks/FN-1/look")["head"]
    assert board.ok("PUT", "/tasks/FN-1/look", {"head": seen})["since"] is None
    assert board.ok("GET", "/tasks/FN-1/evidence")["test"]["bearing"] == "current"

    repo.commit({"a": LINES.replace("line 20", "from the target"), "theirs": ""})
    board.do("FN-1", "merge")
    board.step_to("FN-1", "inspect")
    stale = board.ok("GET", "/tasks/FN-1/evidence")
    assert (stale["test"]["bearing"], stale["review"]["isCurrent"]) == ("earlier", False)
    board.settle()
    assert "from the target" in repo.show("a", "fusion/fn-1")
    assert board.ok("PUT", "/tasks/FN-1/look", {"head": repo.git("rev-parse", "fusion/fn-1")})["since"] == seen

    for _ in ("in review", "landed"):
        files = board.ok("GET", f"/tasks/FN-1/files?since={seen}")
        assert [(each["path"], each["added"]) for each in files] == [("a", 1), ("mended", 0)]
        board.call("POST", "/api/tasks/FN-1/merge")
        assert board.settle("FN-1")["outcome"] == "landed"


def test_findings_stand_on_their_lines_and_reach_the_executor_and_the_next_reviewer(board):
    findings = [{"path": "./a", "line": 2, "text": "Off by one."}, {"path": "a", "line": 7**30, "text": "No test."}]
    reviewer = [call("submit_review", verdict="REVISE", findings=findings), review("APPROVE")]
    script = runs("seq 3 > a", "seq 0 3 > a", reviewer=reviewer)
    board.settle(board.add(script))

    for told in (script.told("executor", 2), script.told("reviewer")):
        assert "`a:2`\n\n    2\n\nOff by one.\n\n`a`\n\nNo test." in told
    assert [(each["state"], each["currentLine"]) for each in board.ok("GET", COMMENTS)] == [
        ("finding", 3),
        ("finding", None),
    ]
    assert "Off by one." in board.page("/tasks/FN-1/evidence") and "No test." in board.page("/tasks/FN-1/file?path=a")


def test_work_that_an_agent_hands_over_lands_only_on_a_persons_word(board):
    forgetful = [bash("echo 1 > a"), hands_over(), bash("echo 2 >> a"), done(), bash("echo 3 >> a"), done()]
    board.add(Script(forgetful, reviewer=[review("REVISE"), review("APPROVE")]), column="todo")
    board.add(writes("b", reviewer=[call("submit_review", verdict="APPROVE", hand_over="A legal text.")]))
    board.settle()
    assert [(task["column"], task["actions"][0], task["reason"]) for task in board.ok("GET", "/tasks")] == [
        ("in-review", "merge", "The executor asks for your review: It touches billing."),
        ("in-review", "merge", "The reviewer asks for your review: A legal text."),
    ]

    board.do("FN-1", "review", verdict="return", text="Once more.")
    assert "It touches billing." in board.settle("FN-1")["reason"]

    board.do("FN-1", "review", verdict="approve")
    with transaction():  # As a workflow with no gate before its landing would.
        transition.enter(find("FN-2"), "land", "task:moved", "Joined the merge queue.")
    assert board.settle("FN-1")["outcome"] == "landed" and "A legal text." in board.task("FN-2")["reason"]

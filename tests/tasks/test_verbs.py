import pytest

from tests.support.model import writes


def test_a_dependency_cycle_is_refused_and_named(board):
    board.add()
    board.add(dependencies=["fn-1"])
    board.add(dependencies=["FN-2"])

    for needs, cycle in (("FN-3", "FN-1 → FN-3 → FN-2 → FN-1"), ("FN-1", "FN-1 → FN-1")):
        status, reply = board.call("PATCH", "/api/tasks/FN-1", {"title": "New", "dependencies": [needs]})
        assert (status, reply["code"]) == (400, "DEPENDENCY_CYCLE") and cycle in reply["error"]
    assert (board.task("FN-1")["title"], board.task("FN-1")["dependencies"]) == ("", [])


def test_work_finished_elsewhere_is_closed_and_frees_what_depends_on_it(board):
    first = board.task(board.add(column="done"))

    assert (first["status"], first["outcome"], first["commit"]) == ("done", "closed", None)
    assert board.settle(board.add(writes("a"), dependencies=["FN-1"]))["outcome"] == "landed"


def test_marking_a_card_done_lands_nothing_and_can_be_undone(board, repo):
    board.set(autoMerge=False)
    board.settle(board.add(writes("a")))

    assert board.do("FN-1", "move", column="Done")["outcome"] == "closed"
    board.settle()
    assert repo.landed("FN-1") == []
    assert board.do("FN-1", "move", column="in-review")["status"] == "paused"
    board.do("FN-1", "unpause")
    board.settle()
    board.do("FN-1", "merge")
    assert board.settle("FN-1")["outcome"] == "landed"


@pytest.mark.parametrize(
    ("verb", "body"), [("pause", {}), ("retry", {}), ("merge", {}), ("approve-plan", {}), ("move", {"column": "todo"})]
)
def test_a_landed_task_cannot_be_set_going_again(board, verb, body):
    board.settle(board.add(writes("a")))

    assert board.refused("FN-1", verb, **body)[0] == 409


@pytest.mark.parametrize(
    ("verb", "body"), [("merge", {}), ("approve-plan", {}), ("allow", {}), ("move", {"column": "in-review"})]
)
def test_a_new_task_has_nothing_to_approve_or_land(board, verb, body):
    assert board.refused(board.add(), verb, **body)[0] == 409


def test_a_deleted_task_is_gone_and_its_number_is_not_used_again(board):
    board.add()
    board.add(dependencies=["FN-1"])
    assert board.call("DELETE", "/api/tasks/FN-1")[1]["code"] == "HAS_DEPENDENTS"

    board.ok("DELETE", "/tasks/FN-2")
    assert board.call("GET", "/api/tasks/FN-2")[0] == 404
    assert board.add() == "FN-3"


def test_pausing_a_waiting_card_does_not_forget_what_it_waits_for(board):
    board.set(autoMerge=False)
    waiting = board.settle(board.add(writes("a")))
    board.do("FN-1", "pause")

    assert board.do("FN-1", "unpause")["reason"] == waiting["reason"]


def test_a_removed_project_comes_back_with_its_tasks(board, repo):
    board.add()
    board.ok("DELETE", "/projects/1")
    assert board.ok("GET", "/projects") == []

    board.ok("POST", "/projects", {"path": str(repo.path)})
    assert [task["status"] for task in board.ok("GET", "/tasks")] == ["paused"]


def test_a_task_follows_its_dependencies_as_they_are_reopened_or_edited_away(board):
    board.add(column="done")
    board.add(writes("a"), dependencies=["FN-1"])
    board.do("FN-1", "move", column="todo")
    assert "FN-1" in board.settle("FN-2")["reason"]

    board.ok("PATCH", "/tasks/FN-2", {"dependencies": []})
    assert board.settle("FN-2")["outcome"] == "landed"


def test_a_card_whose_finished_dependency_was_deleted_can_still_be_edited(board):
    board.add(column="done")
    board.add(dependencies=["FN-1"])
    board.ok("DELETE", "/tasks/FN-1")
    needs = board.task("FN-2")["dependencies"]  # The edit form sends these back.
    assert board.ok("PATCH", "/tasks/FN-2", {"title": "New", "dependencies": needs})["title"] == "New"


def test_an_archived_task_cannot_be_given_a_new_description_behind_its_review(board):
    board.do(board.add(), "archive")

    assert board.call("PATCH", "/api/tasks/FN-1", {"description": "Something else"})[0] == 409

from fusion.tasks import origins
from fusion.tasks.origins import Cause
from fusion.tasks.schemas import NewTask
from tests.support.model import writes


def test_a_task_from_outside_is_made_once_and_no_agent_sees_it_until_a_person_starts_it(board):
    script, cause = writes("a"), Cause("issue", "12", "issue #12", "javascript:alert(1)")
    new = NewTask(description=board.model.learn(script))
    task, is_new = origins.file(board.project, new, cause, trusted=False)
    assert is_new and origins.file(board.project, new, cause, trusted=True) == (task, False)
    assert origins.of(task).link == ""

    board.do(task.id, "comments", text="A note")
    board.do(task.id, "archive")
    board.do(task.id, "unarchive")
    board.do(task.id, "unpause")
    board.ok("PATCH", f"/tasks/{task.id}", {"priority": "high"})
    board.ok("POST", "/tasks/bulk", {"ids": [task.id], "action": "retry"})
    waiting = board.settle(task.id)
    assert (waiting["status"], waiting["actions"], script.requests) == ("waiting", ["allow", "close"], [])
    assert "It came from issue #12." in board.page("/inbox") and script.marker in board.page("/inbox")

    board.do(task.id, "allow")
    assert board.settle(task.id)["outcome"] == "landed"

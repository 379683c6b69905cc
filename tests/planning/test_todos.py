from tests.planning.support import Session, Talk, draft


def test_items_are_ticked_renamed_moved_deleted_and_brought_back(board):
    home, work = (board.ok("POST", "/todo-lists", {"name": name})["id"] for name in ("Home", "Work"))
    a, b, c = (board.ok("POST", f"/todo-lists/{work}/items", {"text": text})["id"] for text in "abc")

    def texts():
        return [each["text"] + "!" * each["done"] for each in board.ok("GET", f"/todo-lists/{work}/items")]

    board.ok("PATCH", f"/todos/{c}", {"position": 0, "text": "<c>"})
    board.ok("PATCH", f"/todos/{b}", {"done": True})
    board.ok("DELETE", f"/todos/{a}")
    assert texts() == ["<c>", "b!"] and board.ok("GET", f"/todo-lists/{home}/items") == []
    board.ok("POST", f"/todos/{a}/restore")
    assert texts() == ["<c>", "a", "b!"] and "&lt;c&gt;" in board.page(f"/todos?list={work}")
    assert "Make it a task" in board.page(f"/todos/{a}/menu")
    assert board.call("PATCH", f"/api/todos/{a}", {"text": " "})[0] == 400

    board.ok("DELETE", f"/todo-lists/{work}")
    assert [each["name"] for each in board.ok("GET", "/todo-lists")] == ["Home"]
    assert board.call("POST", f"/api/todos/{a}/task")[0] == board.call("DELETE", f"/api/todos/{10**30}")[0] == 404
    board.ok("POST", f"/todo-lists/{work}/restore")
    assert len(texts()) == 3


def test_an_item_becomes_one_task_by_itself_or_through_an_interview(board):
    items = f"/todo-lists/{board.ok('POST', '/todo-lists', {'name': 'Ideas'})['id']}/items"
    plain, vague = (board.ok("POST", items, {"text": text})["id"] for text in ("Go", board.model.learn(Talk(draft()))))

    assert [board.ok("POST", f"/todos/{plain}/task")["task"]["id"] for _ in range(2)] == ["FN-1"] * 2
    board.do("FN-1", "close")
    assert [board.ok("POST", f"/todos/{vague}/interview")["interviewId"] for _ in range(2)] == [1, 1]
    assert board.call("POST", f"/api/todos/{vague}/task")[1]["code"] == "BEING_PLANNED"
    board.settle()
    Session(board, {"id": 1}).do("create-task")

    linked = [each["task"] for each in board.ok("GET", items)]
    assert linked == [{"id": "FN-1", "status": "done"}, {"id": "FN-2", "status": "queued"}]
    assert 'href="/tasks/FN-2"' in board.page("/todos")

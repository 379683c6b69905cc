from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from click.testing import CliRunner

from fusion.cli import main
from fusion.demo.script import Script
from fusion.planning import interviews
from fusion.planning.schemas import DraftChanges
from fusion.store.database import db
from fusion.tasks import needs
from tests.describing.support import images, picture, send
from tests.planning.support import Session, Talk, draft, parts, question
from tests.support.model import call, writes


def test_an_interview_asks_one_question_at_a_time_and_becomes_exactly_one_task(board):
    board.repo.commit({"notes.txt": "the words of the repository"})
    talk = Talk(
        call("read", path="notes.txt"),
        question("Where <b>?", "Titles", "Bodies"),
        question("For whom?", "Me", "You", multiple=True),
        question("Sorted how?"),
        draft(),
    )
    session = Session.start(board, talk)

    assert session.settled()["reason"] == "Where <b>?" and "the words of the repository" in talk.requests[1].raw
    assert "Where &lt;b&gt;?" in board.page(session.path) and "Where &lt;b&gt;?" in board.page("/interviews")
    (need,) = board.ok("GET", "/inbox")
    assert (need["kind"], need["reason"], need["path"], needs.count()) == ("question", "Where <b>?", session.path, 1)
    assert 'action="/interviews/1/answer"' in board.page("/inbox")
    assert "takes one option" in session.refused("answer", chosen=["Titles", "Bodies"])
    assert "not one of the options" in session.refused("answer", chosen=["Elsewhere"])
    assert "Choose an option" in session.refused("answer", text=" ")
    assert "has a question open" in session.refused("create-task")

    for _ in range(2):
        session.do("answer", question=1, chosen=["Titles"])
        assert session.settled()["reason"] == "For whom?"
    session.do("answer", chosen=["You", "Me"], text="and guests")
    assert needs.count() == 0
    session.settled()
    session.do("answer", youDecide=True)
    assert session.settled()["draft"]["title"] == "Add search"
    last = talk.requests[-1]
    assert last.turn == 4 and "Me; You; and guests" in last.raw and "You decide." in last.raw

    def press(_):
        with closing(db):
            return interviews.create_task(session.id, DraftChanges(title="Search titles", priority="high")).tasks

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(press, range(4))) == [["FN-1"]] * 4
    (task,) = board.ok("GET", "/tasks")
    assert (task["title"], task["description"], task["priority"]) == ("Search titles", "Search the titles.", "high")
    assert needs.count() == 0 and "/tasks/FN-1" in board.page(session.path)


def test_files_that_come_with_an_idea_are_shown_to_the_model_and_reach_every_subtask(board):
    talk = Talk(call("read_attachment", name="log.txt"), lambda asked: draft(description=talk.marker), parts([], [1]))
    files = {"log.txt": b"It broke.", "screen.png": picture()}
    assert send(board, "/interviews", files, description=board.model.learn(talk), priority="high")[0] == 303
    session = Session(board, {"id": 1})
    session.settled()
    assert "screen.png" in board.page(session.path) and talk.requests[1].raw.count("It broke.") == 2
    session.do("break-down")
    session.settled()
    assert [len(images(asked)) for asked in talk.requests] == [1, 1, 1]

    for task_id in session.do("create-subtasks")["tasks"]:
        assert [each["name"] for each in board.ok("GET", f"/tasks/{task_id}/attachments")] == list(files)


def test_a_changed_answer_drops_what_followed_and_the_questions_have_an_end(board):
    talk = Talk(question("A?"), question("B?"), question("C?"), draft(), question("D?"), draft("Second"))
    session = Session.start(board, talk, maxQuestions=2)
    for text in ("first thought", "then this"):
        session.settled()
        session.do("answer", text=text)

    assert session.settled()["stage"] == "draft" and len(session.now()["questions"]) == 2  # C was refused.

    assert session.do("answer", question=1, text="better thought")["draft"] is None
    assert [each["question"] for each in session.settled()["questions"]] == ["A?", "D?"]
    assert "better thought" in talk.requests[-1].raw and "first thought" not in talk.requests[-1].raw
    assert "not open any more" in session.refused("answer", question=2, text="from a stale tab")

    session.do("enough")
    assert session.settled()["draft"]["title"] == "Second" and "Ask nothing more" in talk.requests[-1].raw


def test_subtasks_take_the_place_of_a_task_between_what_it_needs_and_what_needs_it(board):
    before = board.add(writes("before.txt"))
    board.do(before, "pause")
    talk = Talk(parts([2], [1]), parts([], [1], [1]))
    big = board.add(talk, "Everything", dependencies=[before], priority="high", thinking="low")
    after = board.add(writes("after.txt"), dependencies=[big])
    session = Session(board, board.do(big, "break-down"))

    assert board.do(big, "break-down")["id"] == session.id and board.task(big)["status"] == "paused"
    one, two, three = session.settled()["subtasks"]
    assert "wait for each other" in talk.requests[1].raw and three["dependencies"] == [1]
    assert "1 → 2 → 1" in session.refused("subtasks", "PUT", subtasks=[{**one, "dependencies": [2]}, two])
    assert "not in the list" in session.refused("subtasks", "PUT", subtasks=[two])
    board.ok("PUT", f"{session.path}/subtasks", {"subtasks": [one, {"id": 9}]})
    assert "Subtask 2 is empty" in session.refused("create-subtasks") and len(board.ok("GET", "/tasks")) == 3

    board.ok("PUT", f"{session.path}/subtasks", {"subtasks": [three, one]})
    assert [session.do("create-subtasks")["tasks"] for _ in range(2)] == [["FN-4", "FN-5"]] * 2
    made = board.task("FN-4")
    assert (made["title"], made["priority"], made["thinking"]) == ("Part 3", "high", "low")
    assert made["dependencies"] == [before, "FN-5"] and board.task("FN-5")["dependencies"] == [before]
    assert board.settle(after)["reason"] == "Waiting for FN-4 and FN-5." and len(talk.requests) == 2
    assert board.task(big)["outcome"] == "closed" and "Broken down into FN-4 and FN-5." in board.timeline(big)


def test_a_discarded_breakdown_lets_its_task_go_on_and_a_finished_task_is_not_built_twice(board):
    big = board.add(Talk(parts([], [])))
    session = Session(board, board.do(big, "break-down"))
    session.settled()

    assert board.ok("DELETE", session.path)["stage"] == "discarded" and board.task(big)["status"] == "queued"
    assert needs.count() == 0 and "discarded" in session.refused("create-subtasks")
    assert session.do("restore")["stage"] == "subtasks" and board.task(big)["status"] == "paused"
    board.do(big, "close")
    assert "build it twice" in session.refused("create-subtasks")
    assert board.refused(board.add(column="done"), "break-down") == (409, "TASK_FINISHED")


def test_the_demos_model_is_interviewed_from_the_command_line(board):
    board.model.server.answer = Script(pace=0).answer

    def after(*words):
        assert CliRunner().invoke(main, ["interview", *words]).exit_code == 0
        board.settle()
        return CliRunner().invoke(main, ["interview", "show", "1"]).stdout

    assert "3.  Both" in after("start", "Wrap", "text")
    assert "Which inputs" in after("answer", "1", "--option", "3")
    assert "Who will call this? Both" in after("enough", "1")
    assert "3. Describe it in the README (after 1)" in after("break-down", "1")
    board.set(enginePaused=True)
    assert "It became FN-1, FN-2 and FN-3." in after("create", "1")

import threading

from fusion.demo.chat_server import Answer, Refusal
from tests.acp.support import Small
from tests.planning.support import Session, Talk, draft, question


def test_both_pauses_hold_a_consultation_and_pausing_everything_stops_it_now(board):
    release = threading.Event()
    talk = Talk(lambda asked: release.wait(30) and question("Too late?"), question("Where?"))
    board.set(enginePaused=True, plannerModel="openai-compatible:thinker")
    session = Session.start(board, talk)
    assert session.settled()["reason"] == "The engine is paused." and not talk.requests

    board.set(enginePaused=False)
    board.run_until(lambda: talk.requests)
    assert session.now()["status"] == "running"
    board.set(globalPause=True)
    board.run_until(lambda: not board.engine.busy_with)
    release.set()
    assert session.settled()["reason"] == "Everything is paused."

    board.set(globalPause=False)
    assert session.settled()["reason"] == "Where?" and talk.requests[-1].model == "thinker"


def test_a_failure_is_a_sentence_and_a_retry_or_a_mended_setting_goes_on(board):
    wrong_key = Refusal(401, {"message": "No such key"})
    busy = Refusal(429, {"message": "Slow down"}, {"Retry-After": "600"})
    talk = Talk(wrong_key, *[Answer("Hm.")] * 3, question("Where?"), busy)
    board.set(taskBudgetTokens=1)
    session = Session.start(board, talk)

    assert "taskBudgetTokens" in session.settled()["reason"] and not talk.requests
    assert all("Try again" in board.page(path) for path in ("/inbox", session.path))
    board.set(taskBudgetTokens=None)
    assert session.settled()["status"] == "failed" and "key" in session.now()["reason"]
    session.do("retry")
    assert "no valid submit_step" in session.settled()["reason"]
    session.do("retry")
    assert session.settled()["reason"] == "Where?" and "Interviewer" in board.page("/usage")

    board.set(dailyBudgetTokens=1)
    session.do("answer", text="Here")
    assert "daily limit" in session.settled()["reason"]
    board.set(dailyBudgetTokens=None)
    assert session.settled()["status"] == "queued" and "Trying again at" in session.now()["reason"]
    assert "has not failed" in session.refused("retry")


def test_the_fallback_takes_over_and_may_be_an_acp_agent(board):
    small = Small(board)
    small.script(submit_step=[[("tool", *draft("By the agent").calls[0])]])
    board.set(fallbackModel="acp:small")
    session = Session.start(board, Talk(Refusal(401, {"message": "No such key"})))

    assert session.settled()["draft"]["title"] == "By the agent"
    assert not list(board.project.folder.glob("worktrees/*"))

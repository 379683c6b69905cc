from tests.planning.support import Talk
from tests.support.model import call

LESSON = "The parser's tests need a clean cache."


def finding(title, **more):
    return {"category": "testing", "title": title, "detail": "It matters.", "files": [{"path": "README.md"}], **more}


def submit(*findings):
    return call("submit_insights", summary="Read it all.", insights=findings)


def analyst(api, *answers):
    """The model finds its script by a marker, which reaches it through the project's memory."""
    talk = Talk(*answers)
    api.repo.write({".fusion/memory/MEMORY.md": f"{api.model.learn(talk)}\n\n{LESSON}\n"})
    return talk


def run(board, **body):
    started = board.ok("POST", "/insights/runs", body)
    board.settle()
    return board.ok("GET", f"/insights/runs/{started['id']}")


def told(asked):
    return str(asked.messages[-1]["content"])

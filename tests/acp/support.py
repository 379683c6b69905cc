import json
import sys
from pathlib import Path

from fusion.harness import transcript
from tests.support.model import Script

WRITE = ("run", "echo new > made.txt")
PLAN = ("tool", "submit_plan", {"summary": "Do it.", "steps": [{"title": "Do it"}], "file_scope": []})
APPROVE = ("tool", "submit_review", {"verdict": "APPROVE"})
COMMAND = [sys.executable, "-S", str(Path(__file__).with_name("small_agent.py"))]


class Small:
    """The small agent, as the executor of a board or a server."""

    def __init__(self, board):
        self.board, self.login = board, Path.home() / ".small"
        self.login.mkdir()
        (self.login / "heard.jsonl").touch()
        self.install()
        self.script([WRITE])
        board.set(executorModel="acp:small")

    def install(self, name="small", **more):
        self.board.set(acpAgents={name: {"command": COMMAND, "loginPaths": ["~/.small"], **more}})

    def script(self, *turns, **more):
        script = {"task_done": turns, "submit_plan": [[PLAN]], "submit_review": [[APPROVE]], "ready": [[]], **more}
        (self.login / "script.json").write_text(json.dumps(script))

    def add(self, *turns, **more):
        """A task for which it takes these turns as executor, the last one repeating."""
        self.script(*turns, **more)
        return self.board.add(Script([]))

    def heard(self, kind):
        lines = (self.login / "heard.jsonl").read_text().split("\n")[:-1]
        return [value for each, value in map(json.loads, lines) if each == kind]


def said(task_id, kind):
    return [f"{each.title} {each.text}".strip() for each in transcript.latest(task_id, 200) if each.kind == kind]

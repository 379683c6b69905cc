"""A scripted model. Each task has a Script, found by a marker in its description."""

import re
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

from fusion.demo.chat_server import Answer, ChatServer

KEY = "test-model-key-7d3e9b1a"
FINISHERS = {"submit_plan": "planner", "task_done": "executor", "submit_review": "reviewer", "submit_ranking": "judge"}
FINISHERS |= {"submit_result": "author"}


def call(name, /, **arguments):
    return Answer(calls=[(name, arguments)])


def bash(command, **more):
    return call("bash", command=command, **more)


def done(summary="Made the change."):
    return call("task_done", summary=summary)


def review(verdict, notes="Some notes."):
    return call("submit_review", verdict=verdict, notes=notes)


def plan(*scope, summary="Do it.", steps=("Make the change",), **more):
    return call("submit_plan", summary=summary, steps=[{"title": each} for each in steps], file_scope=scope, **more)


@dataclass
class Script:
    """Each role's answers in order, the last one repeating. An answer may be a function of the request."""

    executor: list
    planner: list = field(default_factory=lambda: [plan()])
    plan_reviewer: list = field(default_factory=lambda: [review("APPROVE")])
    reviewer: list = field(default_factory=lambda: [review("APPROVE")])
    author: list = field(default_factory=list)
    judge: list = field(default_factory=list)
    child: list = field(default_factory=list)
    by_model: dict = field(default_factory=dict)  # Scripts that answer in this one's place for some models.
    marker: str = field(default_factory=lambda: f"case-{uuid.uuid4().hex[:8]}")
    requests: list = field(default_factory=list)

    def answer(self, asked):
        if other := self.by_model.get(asked.model):
            return other.answer(asked)
        role = next(role for tool, role in FINISHERS.items() if tool in asked.tools)
        role = "plan_reviewer" if role == "reviewer" and "<diff>" not in asked.prompt else role
        role = "child" if asked.prompt.startswith("<job>") else role
        answers = getattr(self, role)
        answer = answers[min(len(self.asked(role)), len(answers) - 1)]
        self.requests.append((role, asked))
        return answer(asked) if callable(answer) else answer

    def asked(self, role):
        return [asked for each, asked in self.requests if each == role]

    def told(self, role, index=-1):
        """What was new in a request: everything after the model's last answer."""
        news = []
        for message in self.asked(role)[index].messages:
            news = [] if message["role"] == "assistant" else [*news, str(message["content"])]
        return "\n".join(news)


def runs(*commands, scope=(), **roles):
    """The executor runs one command in each pass, and then finishes."""
    return Script([turn for command in commands for turn in (bash(command), done())], [plan(*scope)], **roles)


def writes(name, text="new", **roles):
    return runs(f"echo {text} > '{name}'", scope=[name], **roles)


class Model:
    def __init__(self, host="127.0.0.1"):
        self.scripts = {}
        self.server = ChatServer(self.answer, host)
        self.environment = {
            "FUSION_MODEL": "openai-compatible:scripted",
            "OPENAI_BASE_URL": self.server.url,
            "OPENAI_API_KEY": KEY,
        }

    @contextmanager
    def serving(self):
        with self.server.running():
            yield self

    def learn(self, script):
        self.scripts[script.marker] = script
        return script.marker

    def answer(self, asked):
        marker = re.search(r"case-[0-9a-f]{8}", asked.prompt)
        return self.scripts[marker[0]].answer(asked) if marker else Answer("ready")
